# The first on PATH, such as pip's. FindSWIG alone prefers a system's swig4.0, however old it is.
find_program(SWIG_EXECUTABLE swig)
find_package(SWIG 4.1 REQUIRED)
file(GLOB interfaces CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/swig/*.i)

# Adds to `target` what SWIG generates from a binding's interface file. SWIG's options follow.
function(cu_add_wrapper target interface)
  set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/wrapper.c)
  add_custom_command(OUTPUT ${wrapper}
    COMMAND ${SWIG_EXECUTABLE} ${ARGN} -I${PROJECT_SOURCE_DIR}/swig -o ${wrapper}
            ${CMAKE_CURRENT_SOURCE_DIR}/${interface}
    DEPENDS ${interface} ${interfaces})
  set_source_files_properties(${wrapper} PROPERTIES COMPILE_OPTIONS
    "-Wno-unused-parameter;-Wno-unused-label;-Wno-missing-field-initializers;-Wno-shadow")
  target_sources(${target} PRIVATE ${wrapper})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
endfunction()

add_custom_target(cu_modules)
if(CU_LUA)
  add_subdirectory(lua)
endif()
if(CU_PYTHON)
  add_subdirectory(python)
endif()
