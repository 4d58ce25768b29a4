// Kernels for runtime_gpu_test.cpp and bench/launch.cpp. None knows that its grid may be split.
#include <cooperative_groups.h>

using Index = unsigned long long;

__device__ __forceinline__ Index block_number() {
  return (Index{blockIdx.z} * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}
__device__ __noinline__ Index called_number() { return block_number(); }
__device__ __noinline__ Index nested_number(int depth) {
  return depth == 0 ? called_number() : nested_number(depth - 1) + depth - 1;
}
__device__ __noinline__ Index no_number() { return 0; }

// Each thread adds one to its block's cell, if it also sees the grid that was asked for.
__device__ __forceinline__ void mark(unsigned* cells, uint3 grid, Index number) {
  if (gridDim.x == grid.x && gridDim.y == grid.y && gridDim.z == grid.z)
    atomicAdd(&cells[number], 1);
}

extern "C" {
__global__ void direct(unsigned* cells, uint3 grid) { mark(cells, grid, block_number()); }
__global__ void called(unsigned* cells, uint3 grid) {
  mark(cells, grid, nested_number(grid.x > 0 ? 1 : 5));
}
__global__ void by_pointer(unsigned* cells, uint3 grid) {
  Index (*volatile function)() = grid.x > 0 ? called_number : no_number;
  mark(cells, grid, function());
}
__global__ void with_shared(unsigned* cells, uint3 grid) {
  extern __shared__ Index scratch[];
  scratch[threadIdx.x] = block_number();
  __syncthreads();
  if (scratch[0] == called_number()) mark(cells, grid, scratch[threadIdx.x]);
}
__global__ void own_offset(unsigned* cells, uint3 grid, uint3 offset) {
  atomicAdd(&cells[(Index{blockIdx.z + offset.z} * grid.y + blockIdx.y + offset.y) * grid.x +
                   blockIdx.x + offset.x],
            1);
}
__global__ void last_blocks(unsigned* cells) {
  if (gridDim.x - blockIdx.x <= 4) cells[gridDim.x - blockIdx.x - 1] = blockIdx.x;
}
__global__ void nothing(int) {}
__global__ void scale(float4* data) { data[Index{blockIdx.y} * blockDim.x + threadIdx.x].x *= 2; }
__global__ void scale_from(float4* data, unsigned first) {
  data[Index{blockIdx.y + first} * blockDim.x + threadIdx.x].x *= 2;
}

#ifdef STATEFUL
__device__ unsigned total;
__global__ void add_one() { atomicAdd(&total, 1); }
__global__ void read_total(unsigned* out) { *out = total; }
__global__ void grid_wide() { cooperative_groups::this_grid().sync(); }
__global__ void __cluster_dims__(2, 1, 1) clustered() {}
#endif
}
