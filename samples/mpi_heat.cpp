// Heat flows through a plate. Each MPI rank has a band of its rows on one sub-device, and writes its edge
// rows straight into its neighbours' memory. Shared events order the steps, so MPI only passes the handles
// and gathers the result.
//
//     NADIR_HOST_PARTITION=2x2 mpirun -n 4 --bind-to none --oversubscribe mpi_heat -v

#include "zello_common.h"

#include <mpi.h>

#include <array>
#include <cmath>

namespace {

constexpr uint32_t width = 256;
constexpr uint32_t bandRows = 64;
constexpr uint32_t steps = 200;
/// A band, with a row of halo above and below.
constexpr size_t gridCells = size_t{bandRows + 2} * width;
constexpr size_t bandCells = size_t{bandRows} * width;

struct Handles {
    ze_ipc_mem_handle_t grids;
    ze_ipc_event_pool_handle_t events;
};

/// Event `s` says that step `s` is over, and that its edge rows have reached the neighbours.
std::vector<zello::Owned<ze_event_handle_t>> createEvents(ze_event_pool_handle_t pool) {
    std::vector<zello::Owned<ze_event_handle_t>> events;
    events.reserve(steps);
    for (uint32_t step = 0; step < steps; ++step)
        events.push_back(zello::createEvent(pool, step));
    return events;
}

struct Neighbour {
    Neighbour(const zello::Session &session, const Handles &handles, bool isAbove)
        : edge(size_t{isAbove ? 1 : bandRows} * width), halo(size_t{isAbove ? bandRows + 1 : 0} * width) {
        void *memory = nullptr;
        CHECK(zeMemOpenIpcHandle(session.context, session.device, handles.grids, 0, &memory));
        grids = {static_cast<float *>(memory),
                 [&](float *start) { zeMemCloseIpcHandle(session.context, start); }};
        CHECK(zeEventPoolOpenIpcHandle(session.context, handles.events, pool.address()));
        done = createEvents(pool);
    }

    /// Our row at `edge` is its row at `halo`.
    size_t edge;
    size_t halo;
    zello::Buffer<float> grids;
    zello::Owned<ze_event_pool_handle_t> pool{zeEventPoolCloseIpcHandle};
    std::vector<zello::Owned<ze_event_handle_t>> done;
};

/// The whole plate and its border, with warm patches that straddle the bands.
std::vector<float> initialPlate(size_t ranks) {
    std::vector<float> plate(ranks * bandCells + size_t{2} * width);
    for (size_t at = 0; at < plate.size(); ++at)
        plate[at] = (at / width / 24 + at % width / 40) % 2 != 0 ? 100.0F : 0.0F;
    return plate;
}

std::vector<float> diffuseOnHost(std::vector<float> now) {
    std::vector<float> next = now;
    for (uint32_t step = 0; step < steps; ++step, now.swap(next))
        for (size_t at = width; at < now.size() - width; ++at)
            if (at % width != 0 && at % width != width - 1)
                next[at] = 0.25F * (now[at - 1] + now[at + 1] + now[at - width] + now[at + width]);
    return now;
}

std::vector<float> diffuseBand(size_t rank, size_t ranks, const zello::Options &options) {
    zello::Session session;
    std::vector<ze_device_handle_t> leaves;
    for (auto *device : session.devices)
        std::ranges::copy(zello::leavesOf(device), std::back_inserter(leaves));
    session.device = leaves[rank % leaves.size()];
    if (options.verbose)
        std::printf("Rank %zu has leaf %zu of %zu.\n", rank, rank % leaves.size(), leaves.size());

    // Two grids, which take turns as the present and the next.
    const auto grids = session.allocate<float>(ZE_MEMORY_TYPE_DEVICE, 2 * gridCells);
    const auto copier =
        session.createImmediateList(zello::Group::CopyOnly, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
    const std::vector<float> plate = initialPlate(ranks);
    for (const size_t grid : {size_t{0}, gridCells})
        CHECK(zeCommandListAppendMemoryCopy(copier, &grids[grid], &plate[rank * bandCells],
                                            gridCells * sizeof(float), nullptr, 0, nullptr));
    const auto pool = session.createEventPool(steps, ZE_EVENT_POOL_FLAG_IPC);
    const auto done = createEvents(pool);

    Handles own{};
    CHECK(zeMemGetIpcHandle(session.context, grids.get(), &own.grids));
    CHECK(zeEventPoolGetIpcHandle(pool, &own.events));
    std::vector<Handles> handles(ranks);
    MPI_Allgather(&own, sizeof own, MPI_BYTE, handles.data(), sizeof own, MPI_BYTE, MPI_COMM_WORLD);
    std::vector<Neighbour> neighbours;
    if (rank != 0)
        neighbours.emplace_back(session, handles[rank - 1], true);
    if (rank != ranks - 1)
        neighbours.emplace_back(session, handles[rank + 1], false);

    const auto module = session.createModule("samples");
    const std::array kernels{zello::createKernel(module, "diffuse", &grids[gridCells], grids.get()),
                             zello::createKernel(module, "diffuse", grids.get(), &grids[gridCells])};
    const auto list = session.createImmediateList(zello::Group::Compute, options.mode());
    for (uint32_t step = 0; step < steps; ++step) {
        // A neighbour that has finished the last step has filled our halo, and no longer reads its own.
        std::vector<ze_event_handle_t> waits;
        for (const Neighbour &neighbour : neighbours)
            if (step != 0)
                waits.push_back(neighbour.done[step - 1]);
        ze_group_count_t groups = zello::divideIntoGroups(kernels[step % 2], width);
        groups.groupCountY = bandRows;
        CHECK(zeCommandListAppendLaunchKernel(list, kernels[step % 2], &groups, nullptr,
                                              static_cast<uint32_t>(waits.size()), waits.data()));
        CHECK(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
        const size_t next = (step + 1) % 2 * gridCells;
        for (const Neighbour &neighbour : neighbours)
            CHECK(zeCommandListAppendMemoryCopy(list, &neighbour.grids[next + neighbour.halo],
                                                &grids[next + neighbour.edge], width * sizeof(float), nullptr,
                                                0, nullptr));
        CHECK(zeCommandListAppendBarrier(list, done[step], 0, nullptr));
    }
    CHECK(zeEventHostSynchronize(done.back(), zello::forever));

    std::vector<float> band(bandCells);
    CHECK(zeCommandListAppendMemoryCopy(copier, band.data(), &grids[steps % 2 * gridCells + width],
                                        bandCells * sizeof(float), nullptr, 0, nullptr));
    return band;
}

void sample(const zello::Options &options) {
    int rank = 0;
    int ranks = 0;
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    const std::vector<float> band = diffuseBand(rank, ranks, options);
    std::vector<float> result(ranks * bandCells);
    MPI_Gather(band.data(), bandCells, MPI_FLOAT, result.data(), bandCells, MPI_FLOAT, 0, MPI_COMM_WORLD);
    if (rank != 0)
        return;
    const std::vector<float> expected = diffuseOnHost(initialPlate(ranks));
    for (size_t at = 0; at < result.size(); ++at)
        zello::require(std::abs(result[at] - expected[at + width]) < 1e-3F,
                       "the host's temperature in row " + std::to_string(at / width));
}

} // namespace

int main(int count, char **values) {
    MPI_Init(&count, &values);
    const int status = zello::run(count, values, sample);
    if (status != 0)
        MPI_Abort(MPI_COMM_WORLD, status); // The other ranks would wait for this one.
    MPI_Finalize();
}
