/* What the OpenCL and Level Zero hosts share: the input and the result of the kernel `stir`, and the choice of a way. */
enum { WORDS = 3000 };

static uint32_t first_word(uint32_t index)
{
    return (index + 1) * 2654435761u;
}

/* The words start `skew` words past a page boundary. */
static uint32_t *make_words(size_t skew)
{
    uint32_t *words = (uint32_t *)aligned_alloc(4096, 8 * 4096) + skew;
    for (uint32_t i = 0; i < WORDS; i++)
        words[i] = first_word(i);
    return words;
}

static void check_stirred(const uint32_t *words, uint32_t first_pass, uint32_t passes)
{
    for (uint32_t i = 0; i < WORDS; i++) {
        uint32_t expected = first_word(i);
        for (uint32_t pass = first_pass; pass < first_pass + passes; pass++)
            expected = expected * 31 + (i ^ pass);
        REQUIRE(words[i] == expected);
    }
}

#define WAY(name) {#name, name}
struct way {
    const char *name;
    void (*run)(void);
};

/* An empty way ends the list. */
static void run_way(const struct way *way, const char *name)
{
    while (strcmp(way->name, name))
        REQUIRE((++way)->name);
    way->run();
}
