# These link the module rather than the core, as a real host does.
find_package(Lua 5.4 EXACT REQUIRED)
find_package(Threads REQUIRED)
foreach(name lua_host_spec lua_threads_spec)
  add_executable(${name} ${name}.c ../core/check.c)
  target_include_directories(${name} PRIVATE ../core)
  target_link_libraries(${name} PRIVATE cu_lua ${LUA_LIBRARIES} Threads::Threads
                        ${CMAKE_DL_LIBS})
  add_test(NAME ${name} COMMAND ${name})
endforeach()

# ./run test-install builds these against an installed cu. This lets the linter see them.
add_library(install_programs OBJECT ../install/program.c ../install/lua_host.c)
target_link_libraries(install_programs PRIVATE cu_lua)
