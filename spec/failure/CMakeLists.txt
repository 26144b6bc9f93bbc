# The linker sends the core's calls of these functions through injection.c.
set(wrapped malloc calloc realloc reallocarray aligned_alloc strdup asprintf vasprintf realpath
  newlocale mmap fopen opendir pthread_create cu_cpu_driver cu_gpu_driver)
list(TRANSFORM wrapped PREPEND LINKER:--wrap=)

foreach(spec failure_spec world_failure_spec)
  add_executable(${spec} ${spec}.c injection.c program.c sweep.c)
  target_link_libraries(${spec} PRIVATE cu_check)
  target_link_options(${spec} PRIVATE ${wrapped})
  add_test(NAME ${spec} COMMAND ${spec})
endforeach()
target_compile_definitions(world_failure_spec PRIVATE STAND_IN_NCCL="$<TARGET_FILE:stand_in_nccl>")
add_dependencies(world_failure_spec stand_in_nccl)
