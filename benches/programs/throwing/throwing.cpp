// Throws a new exception from the fifth of five frames, and catches it above the first. Argument: throws.
#include <cstdint>
#include <cstdio>
#include <cstdlib>

struct Failed {
    uint32_t code;
};

// Each frame is a real one, with work left after its call.
[[gnu::noinline]] static uint32_t fifth(uint32_t code) {
    if (code != 0) throw Failed{code};
    return code;
}

[[gnu::noinline]] static uint32_t fourth(uint32_t code) { return fifth(code + 1) ^ code; }
[[gnu::noinline]] static uint32_t third(uint32_t code) { return fourth(code + 1) ^ code; }
[[gnu::noinline]] static uint32_t second(uint32_t code) { return third(code + 1) ^ code; }
[[gnu::noinline]] static uint32_t first(uint32_t code) { return second(code + 1) ^ code; }

int main(int, char **argv) {
    uint32_t checksum = 0, caught = 0;
    for (int i = 0, throws = std::atoi(argv[1]); i < throws; i++) {
        try {
            checksum += first(checksum >> 8);
        } catch (const Failed &failure) {
            checksum = checksum * 31 + failure.code;
            caught++;
        }
    }
    std::printf("%u %u\n", checksum, caught);
}
