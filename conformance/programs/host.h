/* What the hosts share. Each reads the words of its inputs from a file, and prints its results in
 * hexadecimal, a word a line. */
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define REQUIRE(condition) \
    ((condition) ? (void)0 : (fprintf(stderr, "%s:%d: not %s\n", __FILE__, __LINE__, #condition), exit(1)))

enum {
    SKIPPED = 77,
    /* The compute shaders write the first 64 rows of 2048 words. Their images are read back after those. */
    IMAGE_WORDS = 64 * 2048,
    OUTPUT_WORDS = 68 * 2048,
    PUSHED_WORDS = 24,
    /* How many threads, queues or contexts work together. */
    WORKERS = 3,
};

/* A compute shader's images, from binding 3 on. Each takes its texels from the start of the inputs. */
static const struct image_shape {
    enum { FLAT, VOLUME, ARRAY, CUBE } kind;
    enum { RGBA8, R32UI, RGBA16I } format;
    uint32_t width, height, depth, levels;
    bool sampled;
    /* Zero stands for one. */
    uint32_t samples;
} IMAGES[] = {
    {FLAT, RGBA8, 48, 32, 1, 1, false},
    {VOLUME, R32UI, 12, 10, 6, 1, false},
    {ARRAY, RGBA16I, 24, 16, 3, 1, false},
    {FLAT, RGBA8, 32, 16, 1, 3, true},
    {CUBE, RGBA8, 8, 8, 6, 1, true},
};

static inline uint32_t image_words(const struct image_shape *shape)
{
    return shape->width * shape->height * shape->depth * (shape->format == RGBA16I ? 2 : 1);
}

struct file {
    uint32_t *words;
    size_t size;
};

/* A zero follows the contents, so they serve as a string too. */
static inline struct file read_file(const char *path)
{
    FILE *stream = fopen(path, "rb");
    REQUIRE(stream && !fseek(stream, 0, SEEK_END));
    struct file file = {.size = ftell(stream)};
    file.words = calloc(file.size + 1, 1);
    rewind(stream);
    REQUIRE(fread(file.words, file.size, 1, stream) == 1);
    fclose(stream);
    return file;
}

static inline void print_words(const uint32_t *words, size_t count)
{
    while (count && !words[count - 1])
        count--;
    for (size_t i = 0; i < count; i++)
        printf("%x\n", words[i]);
}

/* Runs `work` on each worker's own thread, with a pointer to the worker's number. */
static inline void side_by_side(void *(*work)(void *), void *results[WORKERS])
{
    pthread_t threads[WORKERS];
    uint32_t numbers[WORKERS];
    for (uint32_t i = 0; i < WORKERS; i++) {
        numbers[i] = i;
        REQUIRE(!pthread_create(&threads[i], NULL, work, &numbers[i]));
    }
    for (int i = 0; i < WORKERS; i++)
        pthread_join(threads[i], &results[i]);
}

/* Prints the outputs that `work` returns: one worker's, or with `threads` each one's in turn. */
static inline void print_work(void *(*work)(void *), bool threads)
{
    void *outputs[WORKERS] = {0};
    if (threads)
        side_by_side(work, outputs);
    else
        outputs[0] = work(&(uint32_t){0});
    for (int i = 0; i < WORKERS && outputs[i]; i++)
        print_words(outputs[i], OUTPUT_WORDS);
}
