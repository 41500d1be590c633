// loader_probe FOLDER LIBRARY...: fails unless initialising has loaded each library from that folder.
// It shows that a test which names a loader or a layer really runs under it.

#include "zello_common.h"

int main(int count, char **values) {
    try {
        const zello::Session session;
        const std::string maps = (std::ostringstream() << std::ifstream("/proc/self/maps").rdbuf()).str();
        for (const char *library : std::span(values + 2, values + count)) {
            const std::string path = std::filesystem::canonical(values[1]) / library;
            zello::require(maps.find(path) != std::string::npos, path + " to be loaded");
        }
        return 0;
    } catch (const std::exception &error) {
        std::cerr << error.what() << '\n';
        return 1;
    }
}
