/* Fills a buffer and runs `bump` on it, through a loader that it opens itself, from a program that is made of a binary. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>

#define CALL(name) ((__typeof__(&name))dlsym(loader, #name))

int main(void)
{
    void *loader = dlopen("libOpenCL.so.1", RTLD_NOW);
    cl_platform_id platform;
    cl_device_id device;
    if (CALL(clGetPlatformIDs)(1, &platform, NULL) || CALL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL))
        return 1;
    cl_context context = CALL(clCreateContext)(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = CALL(clCreateCommandQueueWithProperties)(context, device, NULL, NULL);

    const char *source = "kernel void bump(global int *words) { words[get_global_id(0)] += 1; }";
    cl_program program = CALL(clCreateProgramWithSource)(context, 1, &source, NULL, NULL);
    CALL(clBuildProgram)(program, 1, &device, "", NULL, NULL);
    size_t size;
    CALL(clGetProgramInfo)(program, CL_PROGRAM_BINARY_SIZES, sizeof size, &size, NULL);
    const unsigned char *binary = malloc(size);
    CALL(clGetProgramInfo)(program, CL_PROGRAM_BINARIES, sizeof binary, &binary, NULL);
    program = CALL(clCreateProgramWithBinary)(context, 1, &device, &size, &binary, NULL, NULL);
    CALL(clBuildProgram)(program, 1, &device, "", NULL, NULL);

    int words[64] = {6};
    cl_mem buffer = CALL(clCreateBuffer)(context, 0, sizeof words, NULL, NULL);
    CALL(clEnqueueFillBuffer)(queue, buffer, words, sizeof *words, 0, sizeof words, 0, NULL, NULL);
    cl_kernel kernel = CALL(clCreateKernel)(program, "bump", NULL);
    CALL(clSetKernelArg)(kernel, 0, sizeof buffer, &buffer);
    CALL(clEnqueueNDRangeKernel)(queue, kernel, 1, NULL, &(size_t){64}, NULL, 0, NULL, NULL);
    CALL(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 0, sizeof words, words, 0, NULL, NULL);
    return words[63] != 7;
}
