/* level-zero SPIR-V WAY: runs `stir` of shaders/kernels.cl through Level Zero, and checks its results against the host's own arithmetic. */
#include <level_zero/ze_api.h>

#include "host.h"
#include "stir.h"

#define ZE(call) REQUIRE((call) == ZE_RESULT_SUCCESS)

enum { BYTES = 4 * WORDS, GROUP = 100 };

static ze_device_handle_t device;
static ze_context_handle_t context;
static ze_module_handle_t module;

static void open_device(const char *path)
{
    ze_driver_handle_t driver;
    ZE(zeInit(ZE_INIT_FLAG_GPU_ONLY));
    ZE(zeDriverGet(&(uint32_t){1}, &driver));
    ZE(zeDeviceGet(driver, &(uint32_t){1}, &device));
    ZE(zeContextCreate(driver, &(ze_context_desc_t){ZE_STRUCTURE_TYPE_CONTEXT_DESC}, &context));
    struct file code = read_file(path);
    ze_module_desc_t spirv = {ZE_STRUCTURE_TYPE_MODULE_DESC, NULL, ZE_MODULE_FORMAT_IL_SPIRV, code.size, (uint8_t *)code.words};
    ZE(zeModuleCreate(context, device, &spirv, &module, NULL));
}

enum home { HOST, DEVICE, SHARED };

static uint32_t *allocate(enum home home)
{
    void *words;
    ze_host_mem_alloc_desc_t host = {ZE_STRUCTURE_TYPE_HOST_MEM_ALLOC_DESC};
    ze_device_mem_alloc_desc_t own = {ZE_STRUCTURE_TYPE_DEVICE_MEM_ALLOC_DESC};
    ZE(home == HOST     ? zeMemAllocHost(context, &host, BYTES, 4, &words)
       : home == DEVICE ? zeMemAllocDevice(context, &own, BYTES, 4, device, &words)
                        : zeMemAllocShared(context, &own, &host, BYTES, 4, device, &words));
    if (home != DEVICE)
        memcpy(words, make_words(0), BYTES);
    return words;
}

static ze_event_handle_t make_event(ze_event_pool_flags_t flags)
{
    ze_event_pool_handle_t pool;
    ze_event_handle_t event;
    ze_event_pool_desc_t one = {ZE_STRUCTURE_TYPE_EVENT_POOL_DESC, NULL, ZE_EVENT_POOL_FLAG_HOST_VISIBLE | flags, 1};
    ZE(zeEventPoolCreate(context, &one, 1, &device, &pool));
    ZE(zeEventCreate(pool, &(ze_event_desc_t){ZE_STRUCTURE_TYPE_EVENT_DESC, NULL, 0, ZE_EVENT_SCOPE_FLAG_HOST, ZE_EVENT_SCOPE_FLAG_HOST}, &event));
    return event;
}

static const ze_command_queue_desc_t QUEUE = {ZE_STRUCTURE_TYPE_COMMAND_QUEUE_DESC, .mode = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS};

static ze_command_list_handle_t make_list(bool immediate)
{
    ze_command_list_handle_t list;
    ZE(immediate ? zeCommandListCreateImmediate(context, device, &QUEUE, &list)
                 : zeCommandListCreate(context, device, &(ze_command_list_desc_t){ZE_STRUCTURE_TYPE_COMMAND_LIST_DESC}, &list));
    return list;
}

static ze_command_queue_handle_t submit(ze_command_list_handle_t list)
{
    ze_command_queue_handle_t queue;
    ZE(zeCommandQueueCreate(context, device, &QUEUE, &queue));
    ZE(zeCommandQueueExecuteCommandLists(queue, 1, &list, NULL));
    return queue;
}

/* Gives the event that the kernel signals. */
static ze_event_handle_t stir(ze_command_list_handle_t list, uint32_t *words, uint32_t pass, ze_event_handle_t after)
{
    ze_kernel_handle_t kernel;
    ze_event_handle_t done = make_event(ZE_EVENT_POOL_FLAG_KERNEL_TIMESTAMP);
    ZE(zeKernelCreate(module, &(ze_kernel_desc_t){ZE_STRUCTURE_TYPE_KERNEL_DESC, .pKernelName = "stir"}, &kernel));
    ZE(zeKernelSetGroupSize(kernel, GROUP, 1, 1));
    ZE(zeKernelSetArgumentValue(kernel, 0, sizeof words, &words));
    ZE(zeKernelSetArgumentValue(kernel, 1, sizeof pass, &pass));
    ZE(zeCommandListAppendLaunchKernel(list, kernel, &(ze_group_count_t){WORDS / GROUP, 1, 1}, done, !!after, after ? &after : NULL));
    return done;
}

/* One kernel on an immediate list, and the time that it took. */
static void direct(void)
{
    uint32_t *words = allocate(HOST);
    ze_event_handle_t done = stir(make_list(true), words, 0, NULL);
    ZE(zeEventHostSynchronize(done, UINT64_MAX));
    check_stirred(words, 0, 1);
    ze_kernel_timestamp_result_t times;
    ze_device_properties_t properties = {ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
    ZE(zeEventQueryKernelTimestamp(done, &times));
    ZE(zeDeviceGetProperties(device, &properties));
    REQUIRE(times.global.kernelEnd > times.global.kernelStart && times.context.kernelEnd > times.context.kernelStart);
    fprintf(stderr, "nanoseconds %lu\n", (times.context.kernelEnd - times.context.kernelStart) * properties.timerResolution);
    print_words(words, WORDS);
}

/* A regular list with copies to and from the device's memory, which is executed twice. */
static void lists(void)
{
    uint32_t *host = make_words(3), *own = allocate(DEVICE);
    ze_command_list_handle_t list = make_list(false);
    ZE(zeCommandListAppendMemoryCopy(list, own, host, BYTES, NULL, 0, NULL));
    for (uint32_t pass = 0; pass < 2; pass++) {
        ZE(zeCommandListAppendBarrier(list, NULL, 0, NULL));
        stir(list, own, pass, NULL);
    }
    ZE(zeCommandListAppendBarrier(list, NULL, 0, NULL));
    ZE(zeCommandListAppendMemoryCopy(list, host, own, BYTES, NULL, 0, NULL));
    ZE(zeCommandListClose(list));
    for (int round = 0; round < 2; round++) {
        memcpy(host, make_words(0), BYTES);
        ZE(zeCommandQueueSynchronize(submit(list), UINT64_MAX));
        check_stirred(host, 0, 2);
    }
}

/* Events alone order the passes, which are on lists of both kinds, and none may start before the host allows it. */
static void events(void)
{
    uint32_t *words = allocate(HOST);
    ze_event_handle_t start = make_event(0), last = start;
    for (uint32_t pass = 0; pass < WORKERS; pass++) {
        ze_command_list_handle_t list = make_list(pass % 2);
        last = stir(list, words, pass, last);
        if (pass % 2 == 0) {
            ZE(zeCommandListClose(list));
            submit(list);
        }
    }
    REQUIRE(zeEventQueryStatus(last) == ZE_RESULT_NOT_READY);
    check_stirred(words, 0, 0);
    ZE(zeEventHostSignal(start));
    ZE(zeEventHostSynchronize(last, UINT64_MAX));
    check_stirred(words, 0, WORKERS);
}

/* Shared memory moves to whichever side touches it. */
static void shared(void)
{
    uint32_t *words = allocate(SHARED);
    ze_command_list_handle_t list = make_list(true);
    for (uint32_t pass = 0; pass < 2; pass++) {
        ZE(zeEventHostSynchronize(stir(list, words, pass, NULL), UINT64_MAX));
        check_stirred(words, pass, 1);
        memcpy(words, make_words(0), BYTES);
    }
}

/* Fills and copies at odd places, on each group of queues: the blitter is one. */
static void copies(void)
{
    uint32_t groups = 0;
    ZE(zeDeviceGetCommandQueueGroupProperties(device, &groups, NULL));
    for (ze_command_queue_desc_t queue = QUEUE; queue.ordinal < groups; queue.ordinal++) {
        uint8_t *from = (uint8_t *)allocate(HOST), *own = (uint8_t *)allocate(DEVICE), *to = (uint8_t *)allocate(HOST);
        uint8_t *expected = (uint8_t *)make_words(0);
        ze_command_list_handle_t list;
        ze_event_handle_t filled = make_event(0), copied = make_event(0), done = make_event(0);
        ZE(zeCommandListCreateImmediate(context, device, &queue, &list));
        ZE(zeCommandListAppendMemoryFill(list, own, "Z", 1, BYTES, filled, 0, NULL));
        ZE(zeCommandListAppendMemoryCopy(list, own + 1001, from + 5, 3003, copied, 1, &filled));
        ZE(zeCommandListAppendMemoryCopy(list, to + 7, own, 5000, done, 1, &copied));
        ZE(zeEventHostSynchronize(done, UINT64_MAX));
        memset(expected + 7, 'Z', 5000);
        memcpy(expected + 7 + 1001, from + 5, 3003);
        REQUIRE(!memcmp(to, expected, BYTES));
    }
}

int main(int count, char **words)
{
    const struct way ways[] = {WAY(direct), WAY(lists), WAY(events), WAY(shared), WAY(copies), {}};
    REQUIRE(count == 3);
    open_device(words[1]);
    run_way(ways, words[2]);
}
