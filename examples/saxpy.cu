// The example that `./dev run` checks. saxpy.fatbin holds it for sm_80 and sm_90, with no PTX,
// and is made by tests/fixtures/make.sh.
__global__ void saxpy(int count, float a, const float *x, float *y)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count)
        y[i] += a * x[i];
}
