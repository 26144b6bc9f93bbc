# The benchmark embeds Lua, so it is left out where only the headers are installed.
find_library(CU_LUA_LIBRARY NAMES lua5.4 lua54 lua-5.4)
find_path(CU_LUA_HEADERS lauxlib.h PATH_SUFFIXES lua5.4 lua54 lua-5.4)
if(NOT CU_LUA_LIBRARY OR NOT CU_LUA_HEADERS)
  return()
endif()

add_library(cu_bench SHARED native/bare_binding.c native/bare_view.c native/floor.c native/lua_host.c native/scalar.c)
target_include_directories(cu_bench SYSTEM PRIVATE ${CU_LUA_HEADERS})
target_link_libraries(cu_bench PRIVATE cu_core ${CU_LUA_LIBRARY})
# Its copy of the core stays its own, so that the modules being measured never bind to it.
target_link_options(cu_bench PRIVATE LINKER:--exclude-libs,libcu_core.a)
set_target_properties(cu_bench PROPERTIES C_VISIBILITY_PRESET default)
set_source_files_properties(native/scalar.c PROPERTIES COMPILE_OPTIONS -fno-tree-vectorize)

add_executable(bare_program native/bare_program.c)
target_link_libraries(bare_program PRIVATE cu_core)
add_dependencies(cu_bench bare_program)
