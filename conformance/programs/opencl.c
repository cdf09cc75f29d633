/* opencl SOURCE WAY: runs the kernels of shaders/kernels.cl and checks their results against the host's own arithmetic. */
#define CL_TARGET_OPENCL_VERSION 200
#include <CL/cl.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

#include "host.h"
#include "stir.h"

#define CL(call) REQUIRE((call) == CL_SUCCESS)

static char **arguments;
static cl_device_id device;
static cl_context context;
static cl_program program;

static void open_device(const char *options)
{
    cl_platform_id platform;
    CL(clGetPlatformIDs(1, &platform, NULL));
    CL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    const char *source = (char *)read_file(arguments[1]).words;
    program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    char log[4096] = "";
    cl_int built = clBuildProgram(program, 0, NULL, options, NULL, NULL);
    clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, sizeof log, log, NULL);
    fputs(log, stderr);
    CL(built);
}

static cl_command_queue make_queue(void)
{
    return clCreateCommandQueueWithProperties(context, device, (cl_queue_properties[]){CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0}, NULL);
}

static cl_mem make_buffer(void)
{
    return clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, 4 * WORDS, make_words(0), NULL);
}

static uint32_t *read_buffer(cl_command_queue queue, cl_mem buffer)
{
    uint32_t *words = make_words(3);
    CL(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, 4 * WORDS, words, 0, NULL, NULL));
    return words;
}

static cl_kernel make_kernel(const char *name, const cl_mem *objects, cl_uint count)
{
    cl_kernel kernel = clCreateKernel(program, name, NULL);
    for (cl_uint i = 0; i < count; i++)
        CL(clSetKernelArg(kernel, i, sizeof *objects, &objects[i]));
    return kernel;
}

static cl_event stir(cl_command_queue queue, cl_mem buffer, uint32_t pass, cl_event after)
{
    cl_event event;
    cl_kernel kernel = make_kernel("stir", &buffer, 1);
    CL(clSetKernelArg(kernel, 1, sizeof pass, &pass));
    CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){WORDS}, &(size_t){100}, !!after, after ? &after : NULL, &event));
    CL(clFlush(queue));
    return event;
}

static void *stir_once(void *pass)
{
    cl_command_queue queue = make_queue();
    cl_mem buffer = make_buffer();
    cl_event event = stir(queue, buffer, *(uint32_t *)pass, NULL);
    uint32_t *words = read_buffer(queue, buffer);
    check_stirred(words, *(uint32_t *)pass, 1);
    cl_ulong start, end;
    CL(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_START, sizeof start, &start, NULL));
    CL(clGetEventProfilingInfo(event, CL_PROFILING_COMMAND_END, sizeof end, &end, NULL));
    REQUIRE(end >= start);
    fprintf(stderr, "nanoseconds %lu\n", end - start);
    return words;
}

static void direct(void)
{
    print_words(stir_once(&(uint32_t){0}), WORDS);
}

/* The GPU works in the program's own memory, and sees what the program writes there between kernels. */
static void pointers(void)
{
    cl_command_queue queue = make_queue();
    for (size_t skew = 0; skew < 40; skew += 13) {
        uint32_t *words = make_words(skew);
        cl_mem buffer = clCreateBuffer(context, CL_MEM_USE_HOST_PTR, 4 * 3072, words, NULL);
        for (uint32_t pass = 0; pass < 2; pass++) {
            stir(queue, buffer, pass, NULL);
            REQUIRE(clEnqueueMapBuffer(queue, buffer, CL_TRUE, CL_MAP_READ | CL_MAP_WRITE, 0, 4 * WORDS, 0, NULL, NULL, NULL) == words);
            check_stirred(words, pass, 1);
            memcpy(words, make_words(0), 4 * WORDS);
            CL(clEnqueueUnmapMemObject(queue, buffer, words, 0, NULL, NULL));
        }
    }
}

static void copies(void)
{
    cl_command_queue queue = make_queue();
    cl_mem from = make_buffer(), to = make_buffer();
    uint8_t *source = (uint8_t *)make_words(0), *expected = (uint8_t *)make_words(0);
    CL(clEnqueueCopyBuffer(queue, from, to, 5, 1001, 3003, 0, NULL, NULL));
    memcpy(expected + 1001, source + 5, 3003);
    CL(clEnqueueFillBuffer(queue, to, "ZZ", 2, 5002, 998, 0, NULL, NULL));
    memset(expected + 5002, 'Z', 998);
    CL(clEnqueueCopyBufferRect(queue, from, to, (size_t[]){3, 1, 0}, (size_t[]){7, 70, 0}, (size_t[]){21, 9, 1}, 50, 0, 100, 0, 0, NULL, NULL));
    for (int row = 0; row < 9; row++)
        memcpy(expected + 7 + (70 + row) * 100, source + 3 + (1 + row) * 50, 21);
    REQUIRE(!memcmp(read_buffer(queue, to), expected, 4 * WORDS));
}

static void require_images(void)
{
    cl_bool has_images;
    CL(clGetDeviceInfo(device, CL_DEVICE_IMAGE_SUPPORT, sizeof has_images, &has_images, NULL));
    if (!has_images)
        exit(SKIPPED);
}

static void images(void)
{
    enum { WIDTH = 60, HEIGHT = WORDS / WIDTH };
    require_images();
    open_device("-DIMAGES");
    cl_command_queue queue = make_queue();
    cl_image_format format = {CL_RGBA, CL_UNORM_INT8};
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, WIDTH, HEIGHT};
    cl_mem pair[] = {clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, make_words(0), NULL),
                     clCreateImage(context, 0, &format, &shape, NULL, NULL)};
    size_t size[] = {WIDTH, HEIGHT, 1};
    uint32_t texels[HEIGHT][WIDTH];
    CL(clEnqueueNDRangeKernel(queue, make_kernel("shift", pair, 2), 2, NULL, size, NULL, 0, NULL, NULL));
    CL(clEnqueueReadImage(queue, pair[1], CL_TRUE, (size_t[3]){0}, size, 0, 0, texels, 0, NULL, NULL));
    for (int y = 0; y < HEIGHT; y++)
        for (int x = 0; x < WIDTH; x++)
            REQUIRE(texels[y][x] == __builtin_bswap32(first_word((y ? y - 1 : 0) * WIDTH + (x + 7 < WIDTH ? x + 7 : WIDTH - 1))));
}

/* Events alone order the passes, and none may start before the host allows it. */
static void queues(void)
{
    cl_mem buffer = make_buffer();
    cl_event start = clCreateUserEvent(context, NULL), last = start;
    for (uint32_t pass = 0; pass < WORKERS; pass++)
        last = stir(make_queue(), buffer, pass, last);
    CL(clSetUserEventStatus(start, CL_COMPLETE));
    CL(clWaitForEvents(1, &last));
    check_stirred(read_buffer(make_queue(), buffer), 0, WORKERS);
}

static void threads(void)
{
    side_by_side(stir_once, (void *[WORKERS]){0});
}

/* Starts this program again in another way, through the same dynamic linker if one was named. */
static int exec_way(char *way)
{
    static char line[1 << 14], *words[64];
    size_t length = fread(line, 1, sizeof line - 1, fopen("/proc/self/cmdline", "r")), count = 0;
    for (char *word = line; word < line + length && count + 1 < COUNT(words); word += strlen(word) + 1)
        words[count++] = word;
    words[count - 1] = way;
    return execv("/proc/self/exe", words);
}

/* The child uses the GPU while its parent does. */
static void child(void)
{
    pid_t pid = fork();
    if (!pid)
        _exit(exec_way("threads"));
    stir_once(&(uint32_t){5});
    int status;
    REQUIRE(waitpid(pid, &status, 0) == pid && status == 0);
    stir_once(&(uint32_t){6});
}

/* Leaves a child behind, and dies in the middle of its work. */
static void killed(void)
{
    direct();
    fflush(stdout);
    pid_t pid = fork();
    if (!pid)
        _exit(sleep(600));
    fprintf(stderr, "child %d\n", pid);
    stir(make_queue(), make_buffer(), 1, NULL);
    raise(SIGKILL);
}

static void require_extension(const char *name)
{
    char extensions[8192];
    CL(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS, sizeof extensions, extensions, NULL));
    if (!strstr(extensions, name))
        exit(SKIPPED);
}

/* Eight rows of 32 signed bytes, times 32 rows of eight unsigned ones, plus a third matrix. */
static void matrices(void)
{
    require_extension("cl_intel_subgroup_split_matrix_multiply_accumulate");
    open_device("-DMATRICES");
    cl_command_queue queue = make_queue();
    cl_mem buffer = make_buffer();
    CL(clEnqueueNDRangeKernel(queue, make_kernel("multiply", &buffer, 1), 1, NULL, &(size_t){8}, &(size_t){8}, 0, NULL, NULL));
    uint32_t *words = read_buffer(queue, buffer);
    for (int row = 0; row < 8; row++)
        for (int column = 0; column < 8; column++) {
            uint32_t sum = first_word(128 + 8 * column + row);
            for (int k = 0; k < 32; k++)
                sum += (int8_t)(first_word(8 * (k / 4) + row) >> k % 4 * 8) * (uint8_t)(first_word(64 + 8 * column + k / 4) >> k % 4 * 8);
            REQUIRE(words[128 + 8 * column + row] == sum);
        }
}

/* The kernels of 2D blocks see the words as a matrix of 40 rows of 176 bytes, which are 192 bytes apart. */
enum { MATRIX_BYTES = 176, MATRIX_ROWS = 40, MATRIX_PITCH = 192, LANES = 16 };

static bool is_in_matrix(int byte, int row)
{
    return byte >= 0 && byte < MATRIX_BYTES && row >= 0 && row < MATRIX_ROWS;
}

static uint32_t matrix_element(int size, int x, int y)
{
    int at = y * MATRIX_PITCH + x * size;
    return is_in_matrix(x * size, y) ? first_word(at / 4) >> at % 4 * 8 & UINT32_MAX >> (32 - 8 * size) : 0;
}

/* Runs one subgroup on two objects and a corner. */
static void run_at(cl_command_queue queue, const char *name, cl_mem first, cl_mem second, const cl_int corner[2])
{
    cl_kernel kernel = make_kernel(name, (cl_mem[]){first, second}, 2);
    CL(clSetKernelArg(kernel, 2, 2 * sizeof *corner, corner));
    CL(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){LANES}, &(size_t){LANES}, 0, NULL, NULL));
}

/* Each kind of 2D block, within the matrix and over each of its edges. */
static void blocks(void)
{
    require_extension("cl_intel_subgroup_2d_block_io");
    open_device("-DBLOCKS");
    cl_command_queue queue = make_queue();
    const cl_int corners[][2] = {{8, 3}, {-4, -2}, {36, 35}, {80, 20}, {168, 1}, {400, 0}};
    for (size_t corner = 0; corner < COUNT(corners); corner++) {
        int x = corners[corner][0], y = corners[corner][1];
        cl_mem matrix = make_buffer(), results = make_buffer();
        run_at(queue, "move_blocks", matrix, results, corners[corner]);
        uint32_t *got = read_buffer(queue, results), *stored = read_buffer(queue, matrix);
        for (int lane = 0; lane < LANES; lane++) {
            uint32_t *next = got + 128 * lane;
            for (int i = 0; i < 8; i++)
                REQUIRE(*next++ == matrix_element(4, x + lane, y + i));
            for (int i = 0; i < 64; i++)
                REQUIRE(*next++ == matrix_element(2, x + i / 32 * 16 + lane, y + i % 32));
            for (int i = 0; i < 8; i++)
                REQUIRE(*next++ == matrix_element(4, x + i, y + lane));
            for (int i = 0; i < 32; i++)
                REQUIRE((uint16_t)(next[i / 2] >> i % 2 * 16) == matrix_element(2, x + i / 16 * 16 + lane, y + i % 16));
            next += 16;
            for (int i = 0; i < 32; i++)
                REQUIRE((uint8_t)(next[i / 4] >> i % 4 * 8) == matrix_element(1, x + lane, y + i));
        }
        for (int at = 0; at < 2 * WORDS; at++) {
            int column = at % (MATRIX_PITCH / 2), row = at / (MATRIX_PITCH / 2);
            bool written = is_in_matrix(2 * column, row) && column >= x && column < x + LANES && row >= y && row < y + 4;
            uint16_t expected = written ? 1000 * (row - y) + column - x : first_word(at / 2) >> at % 2 * 16;
            REQUIRE(((uint16_t *)stored)[at] == expected);
        }
    }
}

/* A block of 16 by 4 dwords is copied between two images. A read repeats the texels at an edge, and a write stops there. */
static void media(void)
{
    enum { WIDTH = 60, HEIGHT = WORDS / WIDTH };
    require_images();
    require_extension("cl_intel_subgroups");
    open_device("-DMEDIA");
    cl_command_queue queue = make_queue();
    cl_image_format format = {CL_R, CL_UNSIGNED_INT32};
    cl_image_desc shape = {CL_MEM_OBJECT_IMAGE2D, WIDTH, HEIGHT};
    const cl_int corners[][2] = {{5, 7}, {-3, -1}, {WIDTH - 5, HEIGHT - 3}};
    for (size_t corner = 0; corner < COUNT(corners); corner++) {
        cl_mem from = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, make_words(0), NULL);
        cl_mem to = clCreateImage(context, CL_MEM_COPY_HOST_PTR, &format, &shape, calloc(WORDS, 4), NULL);
        run_at(queue, "move_media_block", from, to, corners[corner]);
        uint32_t texels[HEIGHT][WIDTH];
        CL(clEnqueueReadImage(queue, to, CL_TRUE, (size_t[3]){0}, (size_t[]){WIDTH, HEIGHT, 1}, 0, 0, texels, 0, NULL, NULL));
        for (int y = 0; y < HEIGHT; y++)
            for (int x = 0; x < WIDTH; x++) {
                int right = x - 2 - corners[corner][0], down = y - 1 - corners[corner][1];
                bool written = right >= 0 && right < LANES && down >= 0 && down < 4;
                REQUIRE(texels[y][x] == (written ? first_word((y < 1 ? 0 : y - 1) * WIDTH + (x < 2 ? 0 : x - 2)) : 0));
            }
    }
}

int main(int count, char **words)
{
    const struct way ways[] = {WAY(direct), WAY(pointers), WAY(copies), WAY(images), WAY(queues), WAY(threads), WAY(child), WAY(killed), WAY(matrices),
                               WAY(blocks), WAY(media), {}};
    REQUIRE(count == 3);
    arguments = words;
    open_device("");
    run_way(ways, words[2]);
}
