// The source of saxpy.fatbin, which is the README's example:
//   nvcc -fatbin -gencode arch=compute_75,code=[sm_75,compute_75] --compress-mode=none saxpy.cu
// with CUDA toolkit 13.0.
__global__ void saxpy(int n, float a, const float* x, float* y) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = a * x[i] + y[i];
}
