// Two processes share device memory and an event pool. The handles cross a pipe as plain bytes.

#include "zello_common.h"

#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <numeric>

namespace {

constexpr uint32_t count = 1 << 16;
/// Past it, the other process has failed.
constexpr uint64_t patience = 120'000'000'000;

struct Handles {
    ze_ipc_mem_handle_t memory;
    ze_ipc_event_pool_handle_t events;
};

/// Triples the other process's numbers, once they are there.
void work(int pipe, const zello::Options &options) {
    const zello::Session session;
    Handles handles{};
    zello::require(read(pipe, &handles, sizeof handles) == sizeof handles, "the handles");
    void *numbers = nullptr;
    CHECK(zeMemOpenIpcHandle(session.context, session.device, handles.memory, 0, &numbers));
    zello::Owned pool(zeEventPoolCloseIpcHandle);
    CHECK(zeEventPoolOpenIpcHandle(session.context, handles.events, pool.address()));
    auto filled = zello::createEvent(pool, 0);
    const auto tripled = zello::createEvent(pool, 1);

    const auto module = session.createModule("samples");
    const auto kernel = zello::createKernel(module, "scale_and_add", numbers, numbers, 2);
    const ze_group_count_t groups = zello::divideIntoGroups(kernel, count);
    const auto list = session.createImmediateList(zello::Group::Compute, options.mode());
    CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, tripled, 1, filled.address()));
    CHECK(zeEventHostSynchronize(tripled, patience));
    CHECK(zeMemCloseIpcHandle(session.context, numbers));
}

void own(int pipe, pid_t worker, const zello::Options &options) {
    const zello::Session session;
    const auto numbers = session.allocate<int>(ZE_MEMORY_TYPE_DEVICE, count);
    const auto pool = session.createEventPool(2, ZE_EVENT_POOL_FLAG_IPC);
    const auto filled = zello::createEvent(pool, 0);
    const auto tripled = zello::createEvent(pool, 1);
    Handles handles{};
    CHECK(zeMemGetIpcHandle(session.context, numbers.get(), &handles.memory));
    CHECK(zeEventPoolGetIpcHandle(pool, &handles.events));
    zello::require(write(pipe, &handles, sizeof handles) == sizeof handles, "the pipe to take the handles");

    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), 0);
    constexpr size_t bytes = count * sizeof(int);
    const auto list = session.createImmediateList(zello::Group::CopyOnly, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
    CHECK(zeCommandListAppendMemoryCopy(list, numbers.get(), values.data(), bytes, filled, 0, nullptr));
    int status = 0;
    zello::require(waitpid(worker, &status, 0) == worker && status == 0, "the other process to succeed");
    CHECK(zeEventQueryStatus(tripled));
    CHECK(zeCommandListAppendMemoryCopy(list, values.data(), numbers.get(), bytes, nullptr, 0, nullptr));
    for (uint32_t i = 0; i < count; ++i)
        zello::require(values[i] == static_cast<int>(3 * i),
                       "the other process to triple " + std::to_string(i));
    if (options.verbose)
        std::printf("Process %d tripled %u numbers in the memory of process %d.\n", worker, count, getpid());
}

void sample(const zello::Options &options) {
    std::array<int, 2> ends{};
    zello::require(pipe(ends.data()) == 0, "a pipe");
    const pid_t worker = fork();
    zello::require(worker >= 0, "a second process");
    if (worker == 0) {
        close(ends[1]);
        work(ends[0], options);
        std::exit(0);
    }
    own(ends[1], worker, options);
}

} // namespace

int main(int count, char **values) {
    return zello::run(count, values, sample);
}
