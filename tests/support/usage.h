// What this process holds.
#pragma once

#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <filesystem>
#include <fstream>
#include <thread>

struct Usage {
    static Usage now() {
        const auto count = [](const char *folder) {
            return std::distance(std::filesystem::directory_iterator(folder), {});
        };
        Usage usage{count("/proc/self/fd"), count("/proc/self/task")};
        long pages = 0;
        std::ifstream("/proc/self/statm") >> pages >> pages;
        usage.residentBytes = pages * getpagesize();
        std::ifstream maps("/proc/self/maps");
        usage.mappings = std::count(std::istreambuf_iterator<char>(maps), {}, '\n');
        usage.heapBytes = static_cast<long>(mallinfo2().uordblks);
        return usage;
    }

    /// A thread ends a moment after its queue. This waits some seconds for all above `earlier` to have gone.
    static Usage settledTo(const Usage &earlier) {
        Usage usage = now();
        for (int naps = 0;
             naps < 1000 && (usage.threads > earlier.threads || usage.descriptors > earlier.descriptors);
             ++naps, usage = now())
            std::this_thread::sleep_for(std::chrono::milliseconds(5));
        return usage;
    }

    /// The margins are for the C library's caches of stacks and memory, and for the driver's pools.
    bool isLevelWith(const Usage &earlier) const {
        return descriptors <= earlier.descriptors && threads <= earlier.threads &&
               mappings <= earlier.mappings + 64 && heapBytes <= earlier.heapBytes + (128 << 10) &&
               residentBytes <= earlier.residentBytes + (16 << 20);
    }

    friend std::ostream &operator<<(std::ostream &out, const Usage &usage) {
        return out << usage.descriptors << " descriptors, " << usage.threads << " threads, " << usage.mappings
                   << " mappings, " << usage.heapBytes / 1024 << " KiB of heap, "
                   << usage.residentBytes / 1024 << " KiB resident";
    }

    long descriptors = 0, threads = 0, mappings = 0, heapBytes = 0, residentBytes = 0;
};
