// launcher LENGTH: works out a tiling, and calls the kernel that was precompiled for it, or else the general one.
#include <cstdlib>
#include <cstring>

#include "kernels.h"

struct Tiling {
    uint32_t length, tile;
};

template <uint32_t Length, uint32_t Tile> static bool launch_if_fixed(const Tiling &tiling, uint8_t *memory) {
    static constexpr Tiling precompiled{Length, Tile};
    if (std::memcmp(&tiling, &precompiled, sizeof tiling) != 0) return false;
    add_fixed<Length, Tile>(memory, memory, memory);
    return true;
}

int main(int count, char **arguments) {
    if (count != 2) return 2;
    const uint32_t length = std::atoi(arguments[1]);
    const Tiling tiling{length, length > 2048 ? 512u : 256u};
    uint8_t *memory = nullptr;  // no kernel runs
    if (!launch_if_fixed<1024, 256>(tiling, memory) && !launch_if_fixed<4096, 512>(tiling, memory))
        add_general(memory, memory, memory, tiling.length, tiling.tile);
}
