// Lets the next kernel start at once, and only then, slowly, writes its result.
__global__ void write_late(int *x, int value, int n) {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
  for (long long start = clock64(); clock64() - start < 200000;) continue;
#endif
  for (int i = threadIdx.x; i < n; i += blockDim.x) x[i] = value;
}
