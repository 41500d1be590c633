// Kernels for DPC++'s AddressSanitizer; scripts/check-sanitizer runs them. sanitized CASE right|wrong
//
// Each case is correct, or has one mistake. A comment on the line of that mistake says how it is reported:
// the case, the work-item's global id, and the error.

#include <sycl/sycl.hpp>

#include <cstdio>
#include <map>
#include <string>
#include <thread>
#include <vector>

namespace experimental = sycl::ext::oneapi::experimental;

experimental::device_global<int[5]> inBuffer;
experimental::device_global<int[5], decltype(experimental::properties(experimental::device_image_scope))>
    inImage;

namespace {

using Item = sycl::nd_item<1>;
constexpr size_t groupSize = 32;
/// More groups than the sanitizer has shadows of local or private memory for.
constexpr size_t items = groupSize * 8200;

struct Run {
    sycl::queue queue{sycl::gpu_selector_v, sycl::property::queue::in_order()};
    /// 1 for the mistake, otherwise 0.
    size_t slip = 0;
    sycl::nd_range<1> range{items, groupSize};
    int *out = sycl::malloc_shared<int>(items, queue);
    ~Run() { sycl::free(out, queue); }
};

size_t inLast(Item item, size_t slip) {
    return item.get_global_id(0) + 1 == item.get_global_range(0) ? slip : 0;
}

void store(Run &run, int *to, size_t count, size_t shift) {
    run.queue
        .parallel_for<class Store>(sycl::nd_range<1>(count, groupSize),
                                   [=](Item item) {
                                       // device: 262399 out-of-bounds-access on Device USM
                                       // host: 262399 out-of-bounds-access on Host USM
                                       // shared: 262399 out-of-bounds-access on Shared USM
                                       // far: 64 out-of-bounds-access on Device USM
                                       // large: 63 out-of-bounds-access on Device USM
                                       // null: 0 null-pointer-access
                                       to[item.get_global_id(0) + shift] = 1;
                                   })
        .wait();
}

template <sycl::usm::alloc kind>
void usm(Run &run) {
    int *memory = sycl::malloc<int>(items, run.queue, kind);
    store(run, memory, items, run.slip);
    sycl::free(memory, run.queue);
}

/// Most of the launch lies far beyond the red zone.
void far(Run &run) {
    int *memory = sycl::malloc_device<int>(64, run.queue);
    store(run, memory, run.slip != 0 ? size_t{1} << 28 : 64, 0);
    sycl::free(memory, run.queue);
}

/// Its shadow has more pages than the process may have descriptors.
void large(Run &run) {
    constexpr size_t count = size_t{1} << 27;
    int *memory = sycl::malloc_device<int>(count, run.queue);
    store(run, memory, 64, count - 64 + run.slip);
    sycl::free(memory, run.queue);
}

void null(Run &run) {
    store(run, run.slip != 0 ? nullptr : run.out, 64, 0);
}

/// The larger allocation does not fit the sanitizer's quarantine, so it is really freed.
template <size_t count>
void freed(Run &run) {
    int **cell = sycl::malloc_shared<int *>(1, run.queue);
    *cell = sycl::malloc_device<int>(count, run.queue);
    if (run.slip != 0) {
        sycl::free(*cell, run.queue);
        sycl::free(sycl::malloc_device<int>(1, run.queue), run.queue);
    }
    run.queue
        .single_task([=] {
            // freed: 0 use-after-free
            // freed-large: 0 use-after-free
            (*cell)[count / 2] = 1;
        })
        .wait();
    sycl::free(*cell, run.queue);
    sycl::free(cell, run.queue);
}

void buffer(Run &run) {
    sycl::buffer<int> numbers{sycl::range(items)};
    run.queue
        .submit([&, slip = run.slip](sycl::handler &handler) {
            const sycl::accessor to(numbers, handler);
            handler.parallel_for<class Buffer>(run.range, [=](Item item) {
                // buffer: 262399 out-of-bounds-access on Memory Buffer
                to[item.get_global_id(0) + slip] = 1;
            });
        })
        .wait();
}

void localAccessor(Run &run, size_t count) {
    run.queue
        .submit([&, slip = run.slip, out = run.out](sycl::handler &handler) {
            const sycl::local_accessor<int> first(count, handler);
            const sycl::local_accessor<int> second(groupSize, handler);
            handler.parallel_for<class LocalAccessor>(
                sycl::nd_range<1>(count == groupSize ? items : 64, groupSize), [=](Item item) {
                    const size_t id = item.get_local_id(0);
                    for (size_t at = id; at < count; at += groupSize)
                        first[at] = 1;
                    // local: 262399 out-of-bounds-access on Local Memory
                    second[id + inLast(item, slip)] = 2;
                    sycl::group_barrier(item.get_group());
                    out[item.get_global_id(0)] = first[count - 1 - id] + second[0];
                });
        })
        .wait();
}

void localArray(Run &run) {
    run.queue
        .parallel_for<class LocalArray>(
            run.range,
            [slip = run.slip, out = run.out](Item item) {
                auto &array =
                    *sycl::ext::oneapi::group_local_memory_for_overwrite<int[groupSize]>(item.get_group());
                // local-array: 262399 out-of-bounds-access on Local Memory
                array[item.get_local_id(0) + inLast(item, slip)] = 1;
                sycl::group_barrier(item.get_group());
                out[item.get_global_id(0)] = array[0];
            })
        .wait();
}

__attribute__((noinline)) int pick(size_t at, int factor) {
    int own[6];
    for (int i = 0; i < 6; ++i)
        own[i] = i * factor;
    // private: 262399 out-of-bounds-access on Private Memory
    // sub-groups: 262399 out-of-bounds-access on Private Memory
    return own[at];
}

void privateArray(Run &run) {
    run.queue
        .parallel_for<class Private>(run.range,
                                     [slip = run.slip, out = run.out](Item item) {
                                         out[item.get_global_id(0)] = pick(5 + inLast(item, slip), 3);
                                     })
        .wait();
}

/// Its work-items run in lanes, and keep their arrays across a barrier.
void subGroups(Run &run) {
    run.queue
        .parallel_for<class SubGroups>(run.range,
                                       [slip = run.slip, out = run.out](Item item) {
                                           const int sum = sycl::reduce_over_group(
                                               item.get_sub_group(), pick(1, 1), sycl::plus<>());
                                           sycl::group_barrier(item.get_group());
                                           out[item.get_global_id(0)] = pick(5 + inLast(item, slip), sum);
                                       })
        .wait();
}

void global(Run &run) {
    run.queue
        .single_task<class Global>([slip = run.slip] {
            // global: 0 out-of-bounds-access on Device USM
            inBuffer[4 + slip] = 1;
        })
        .wait();
}

void imageGlobal(Run &run) {
    run.queue
        .single_task<class ImageGlobal>([slip = run.slip] {
            // image-global: 0 out-of-bounds-access on Device Global
            inImage[4 + slip] = 1;
        })
        .wait();
}

// These are only correct.

/// The application's own memory has no shadow, and must not get that of memory that was freed.
void systemMemory(Run &run) {
    for (int round = 0; round < 3; ++round) {
        constexpr size_t count = size_t{1} << 24;
        int *memory = sycl::malloc_device<int>(count, run.queue);
        store(run, memory, 64, 0);
        sycl::free(memory, run.queue);
        std::vector<int> own(count);
        store(run, own.data(), 64, count / 2);
    }
}

void threads(Run &run) {
    // The sanitizer's own state is made by the first launch.
    privateArray(run);
    std::vector<std::jthread> all;
    for (int thread = 0; thread < 3; ++thread)
        all.emplace_back([] {
            Run own;
            own.range = {4096, groupSize};
            for (int round = 0; round < 5; ++round)
                privateArray(own);
        });
}

} // namespace

int main(int count, char **values) try {
    using enum sycl::usm::alloc;
    const std::map<std::string, void (*)(Run &)> cases{
        {"device", usm<device>},
        {"host", usm<host>},
        {"shared", usm<shared>},
        {"far", far},
        {"large", large},
        {"null", null},
        {"freed", freed<64>},
        {"freed-large", freed<size_t{1} << 24>},
        {"buffer", buffer},
        {"local", [](Run &run) { localAccessor(run, groupSize); }},
        {"local-array", localArray},
        {"private", privateArray},
        {"sub-groups", subGroups},
        {"global", global},
        {"image-global", imageGlobal},
        {"much-local",
         [](Run &run) {
             localAccessor(run, 12'000);
             localAccessor(run, 40'000);
             localAccessor(run, 12'000);
         }},
        {"system", systemMemory},
        {"threads", threads},
    };
    if (count != 3) {
        for (const auto &[name, function] : cases)
            std::puts(name.c_str());
        return 0;
    }
    Run run{.slip = values[2] == std::string("wrong") ? 1U : 0U};
    cases.at(values[1])(run);
    std::puts("finished");
} catch (const std::exception &error) {
    std::fprintf(stderr, "sanitized: %s\n", error.what());
    return 1;
}
