__global__ void saxpy_kernel(int count, float a, const float *x, float *y)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        y[i] += a * x[i];
}

// y += a * x, for arrays on the host. Returns NULL, or CUDA's word for what went wrong.
extern "C" const char *saxpy(int count, float a, const float *x, float *y)
{
    size_t size = count * sizeof(float);
    float *both = nullptr;
    cudaError_t error = cudaMalloc(&both, 2 * size);
    if (error != cudaSuccess)
        return cudaGetErrorString(error);
    cudaMemcpy(both, x, size, cudaMemcpyHostToDevice);
    cudaMemcpy(both + count, y, size, cudaMemcpyHostToDevice);
    saxpy_kernel<<<count / 256 + 1, 256>>>(count, a, both, both + count);
    cudaMemcpy(y, both + count, size, cudaMemcpyDeviceToHost);
    cudaFree(both);
    error = cudaGetLastError();
    return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
}
