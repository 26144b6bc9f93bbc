find_package(Threads REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c)

# Device code and the stand-ins for standard headers travel inside the library.
file(GLOB_RECURSE device_files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}
     *.cu *.cuh compile/standard/* platform/assert_record.h)
set(embed ${PROJECT_SOURCE_DIR}/cmake/embed.cmake)
add_custom_command(
  OUTPUT embedded_files.c
  COMMAND ${CMAKE_COMMAND} -DROOT=${CMAKE_CURRENT_SOURCE_DIR} "-DFILES=${device_files}"
          -DOUTPUT=embedded_files.c -P ${embed}
  DEPENDS ${device_files} ${embed}
  VERBATIM)

add_library(cu_core STATIC ${sources} embedded_files.c)
target_include_directories(cu_core PUBLIC include .)
target_link_libraries(cu_core PUBLIC Threads::Threads ${CMAKE_DL_LIBS} m)

# The PTX machine reads registers as any type, must round each operation by itself, and is too slow
# to use unless its loops over a warp's lanes are vectorised. Its tables leave trailing fields out.
file(GLOB machine CONFIGURE_DEPENDS cpu/instructions/*.c cpu/machine/*.c)
set(machine_options -O3 -fno-strict-aliasing -ffp-contract=off -fno-math-errno -fno-trapping-math
  -Wno-missing-field-initializers)
set_source_files_properties(${machine} PROPERTIES COMPILE_OPTIONS "${machine_options}")

# A launch, a collective or a slice passes through these files, and GCC joins each into one run of
# code when it links a library (CU_FLAT, in platform/hints.h). The objects also hold plain code,
# which programs link. A build that asks for link-time optimisation of everything needs none of this.
if(CMAKE_C_COMPILER_ID STREQUAL GNU AND NOT CU_SANITIZE
   AND NOT CMAKE_INTERPROCEDURAL_OPTIMIZATION AND NOT CMAKE_C_FLAGS MATCHES -flto)
  set_source_files_properties(
    launch/arguments.c launch/entry.c launch/geometry.c launch/launch.c
    memory/access.c memory/array.c memory/encode.c memory/guests.c memory/number.c
    memory/pointer.c memory/tensor.c memory/view.c
    ops/operands.c ops/world/collectives.c ops/world/submit.c
    platform/device.c platform/object.c platform/script.c platform/type.c platform/value.c
    queue/follow_up.c queue/order.c queue/stream.c queue/submit.c queue/suspects.c
    script/ops.c script/parameters.c script/take.c script/world.c
    PROPERTIES COMPILE_OPTIONS "-flto;-ffat-lto-objects")
  target_link_options(cu_core INTERFACE
    $<IF:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>,-fno-lto,-flto-partition=one>)
endif()

if(CU_LIBRARY)
  add_library(cu_library SHARED $<TARGET_OBJECTS:cu_core>)
  target_link_libraries(cu_library PRIVATE cu_core)
  # The core's threads and exit handler outlive a dlclose.
  target_link_options(cu_library PRIVATE LINKER:-z,nodelete LINKER:-Bsymbolic-functions)
  set_target_properties(cu_library PROPERTIES OUTPUT_NAME cu
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
endif()
