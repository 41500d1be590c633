// Seeded command graphs against a model. A program is a sequence of commands on a few buffers, and the model
// runs it in that order. The driver gets it spread over queues of every kind, with only the events that
// conflicts need.

#include "device_test.h"

#include <numeric>
#include <random>
#include <set>

namespace {

using zello::Owned;

constexpr size_t buffers = 4;
constexpr size_t words = 512;
constexpr size_t rowWords = 16;
constexpr size_t lanes = 5;
/// Recorded lists are executed this often.
constexpr int rounds = 3;

struct Step {
    enum class Kind : uint8_t { Fill, Copy, CopyRegion, Add };
    enum class Signal : uint8_t { Plain, Counter, Shared };

    Kind kind;
    Signal signal;
    size_t lane, to, from, toAt, fromAt, count;
    uint32_t value;
    /// Whether it also waits for the host.
    bool gated;
    std::set<size_t> after;

    bool reads() const { return kind == Kind::Copy || kind == Kind::CopyRegion; }
    bool conflictsWith(const Step &other) const {
        return to == other.to || (reads() && from == other.to) || (other.reads() && other.from == to);
    }

    void runOn(std::vector<uint32_t> &memory) const {
        uint32_t *target = &memory[to * words + toAt];
        const uint32_t *source = &memory[from * words + fromAt];
        for (size_t i = 0; i < count; ++i) {
            if (!reads())
                target[i] = kind == Kind::Add ? target[i] + value : value;
            else if (kind == Kind::Copy || (i % rowWords < 3 && i / rowWords < count / rowWords))
                target[i] = source[i];
        }
    }
};

std::vector<Step> makeProgram(std::mt19937 &random) {
    const auto below = [&](size_t limit) { return static_cast<size_t>(random() % limit); };
    std::vector<Step> steps(1 + below(60));
    for (size_t i = 0; i < steps.size(); ++i) {
        Step &step = steps[i];
        step = {static_cast<Step::Kind>(below(4)), static_cast<Step::Signal>(below(3)), below(lanes),
                below(buffers)};
        step.from = (step.to + 1 + below(buffers - 1)) % buffers;
        step.count = 1 + below(words);
        step.toAt = below(words - step.count + 1);
        step.fromAt = below(words - step.count + 1);
        step.value = static_cast<uint32_t>(random());
        step.gated = below(8) == 0;
        for (size_t earlier = 0; earlier < i; ++earlier)
            if (steps[earlier].lane != step.lane && step.conflictsWith(steps[earlier]))
                step.after.insert(earlier);
    }
    return steps;
}

/// The program on the driver.
class Graph {
public:
    Graph(zello::Session &session, ze_module_handle_t module, std::span<uint32_t> memory,
          std::vector<Step> steps)
        : module_(module),
          memory_(memory),
          steps_(std::move(steps)),
          plain_(session.createEventPool(2 * static_cast<uint32_t>(steps_.size()))),
          shared_(session.createEventPool(static_cast<uint32_t>(steps_.size()), ZE_EVENT_POOL_FLAG_IPC)) {
        ze_ipc_event_pool_handle_t handle{};
        CHECK(zeEventPoolGetIpcHandle(shared_, &handle));
        CHECK(zeEventPoolOpenIpcHandle(session.context, handle, opened_.address()));
        for (uint32_t i = 0; i < steps_.size(); ++i)
            createEvents(session, i);

        const std::vector<ze_device_handle_t> leaves = zello::leavesOf(session.device);
        auto *whole = session.device;
        for (size_t lane = 0; lane < lanes; ++lane) {
            session.device = lane == 0 ? whole : leaves[lane % leaves.size()];
            recorded_.push_back(session.createList(Group::Compute));
            immediate_.push_back(session.createImmediateList(Group::Compute, asynchronous));
            queues_.push_back(session.createQueue(Group::Compute, asynchronous));
        }
        session.device = whole;
    }

    /// With `record`, lanes are recorded once, then executed in any order. Otherwise they are immediate.
    void run(bool record, int round, std::mt19937 &random) {
        for (size_t i = 0; i < steps_.size() && (!record || round == 0); ++i)
            append((record ? recorded_ : immediate_)[steps_[i].lane], i);
        if (record)
            execute(random);
        for (const size_t i : shuffled(steps_.size(), random))
            CHECK(zeEventHostSignal(gates_[i]));
        for (size_t lane = 0; lane < lanes; ++lane) {
            CHECK(zeCommandQueueSynchronize(queues_[lane], forever));
            CHECK(zeCommandListHostSynchronize(immediate_[lane], forever));
        }
        for (size_t i = 0; i < steps_.size(); ++i) {
            CHECK(zeEventQueryStatus(signals_[i]));
            CHECK(zeEventHostReset(gates_[i]));
            if (steps_[i].signal != Step::Signal::Counter)
                CHECK(zeEventHostReset(signals_[i]));
        }
    }

private:
    static std::vector<size_t> shuffled(size_t count, std::mt19937 &random) {
        std::vector<size_t> order(count);
        std::iota(order.begin(), order.end(), 0);
        std::ranges::shuffle(order, random);
        return order;
    }

    void createEvents(const zello::Session &session, uint32_t i) {
        gates_.push_back(zello::createEvent(plain_, 2 * i));
        // A shared event is waited for through the opened pool, as another process would.
        views_.push_back(zello::createEvent(opened_, i));
        if (steps_[i].signal == Step::Signal::Counter) {
            const ze_event_counter_based_desc_t desc{.stype = ZE_STRUCTURE_TYPE_EVENT_COUNTER_BASED_DESC,
                                                     .flags = ZE_EVENT_COUNTER_BASED_FLAG_IMMEDIATE |
                                                              ZE_EVENT_COUNTER_BASED_FLAG_NON_IMMEDIATE};
            CHECK(zeEventCounterBasedCreate(session.context, session.device, &desc,
                                            signals_.emplace_back(zeEventDestroy).address()));
        } else {
            const bool shared = steps_[i].signal == Step::Signal::Shared;
            signals_.push_back(shared ? zello::createEvent(shared_, i)
                                      : zello::createEvent(plain_, 2 * i + 1));
        }
    }

    void append(ze_command_list_handle_t list, size_t i) {
        const Step &step = steps_[i];
        std::vector<ze_event_handle_t> waits;
        waits.reserve(step.after.size() + 1);
        for (const size_t earlier : step.after)
            waits.push_back((steps_[earlier].signal == Step::Signal::Shared ? views_ : signals_)[earlier]);
        if (step.gated)
            waits.push_back(gates_[i]);
        const auto count = static_cast<uint32_t>(waits.size());
        uint32_t *to = &memory_[step.to * words + step.toAt];
        const uint32_t *from = &memory_[step.from * words + step.fromAt];
        const size_t bytes = step.count * sizeof *to;
        if (step.kind == Step::Kind::Fill) {
            CHECK(zeCommandListAppendMemoryFill(list, to, &step.value, sizeof *to, bytes, signals_[i], count,
                                                waits.data()));
        } else if (step.kind == Step::Kind::Copy) {
            CHECK(zeCommandListAppendMemoryCopy(list, to, from, bytes, signals_[i], count, waits.data()));
        } else if (step.kind == Step::Kind::CopyRegion) {
            const ze_copy_region_t region{.width = 3 * sizeof *to,
                                          .height = static_cast<uint32_t>(step.count / rowWords)};
            constexpr uint32_t pitch = rowWords * sizeof *to;
            CHECK(zeCommandListAppendMemoryCopyRegion(list, to, &region, pitch, 0, from, &region, pitch, 0,
                                                      signals_[i], count, waits.data()));
        } else {
            const auto &kernel = kernels_.emplace_back(zello::createKernel(module_, "add", to, step.value));
            const ze_group_count_t groups =
                zello::divideIntoGroups(kernel, static_cast<uint32_t>(step.count));
            CHECK(zeCommandListAppendLaunchKernel(list, kernel, &groups, signals_[i], count, waits.data()));
        }
        CHECK(zeCommandListAppendBarrier(list, nullptr, 0, nullptr));
    }

    void execute(std::mt19937 &random) {
        for (const size_t lane : shuffled(lanes, random)) {
            CHECK(zeCommandListClose(recorded_[lane]));
            ze_command_list_handle_t *list = recorded_[lane].address();
            if (random() % 2 == 0)
                CHECK(zeCommandQueueExecuteCommandLists(queues_[lane], 1, list, nullptr));
            else
                CHECK(zeCommandListImmediateAppendCommandListsExp(immediate_[lane], 1, list, nullptr, 0,
                                                                  nullptr));
        }
    }

    ze_module_handle_t module_;
    std::span<uint32_t> memory_;
    std::vector<Step> steps_;
    Owned<ze_event_pool_handle_t> plain_;
    Owned<ze_event_pool_handle_t> shared_;
    Owned<ze_event_pool_handle_t> opened_{zeEventPoolCloseIpcHandle};
    std::vector<Owned<ze_event_handle_t>> signals_, views_, gates_;
    std::vector<Owned<ze_kernel_handle_t>> kernels_;
    std::vector<Owned<ze_command_list_handle_t>> recorded_, immediate_;
    std::vector<Owned<ze_command_queue_handle_t>> queues_;
};

class RandomGraphs : public DeviceTest {
protected:
    /// A recorded list that is executed again before the one whose counter-based event it waits for sees that
    /// one's previous signal. So with `keepCounters`, recorded lists run only once.
    void check(bool record, bool keepCounters) {
        const char *first = std::getenv("TEST_FIRST_SEED");
        const auto memory = share<uint32_t>(buffers * words);
        for (unsigned long count = 0, seed = first != nullptr ? std::stoul(first) : 1; count < 100;
             ++count, ++seed) {
            std::mt19937 random(seed);
            std::vector<Step> steps = makeProgram(random);
            for (Step &step : steps)
                if (!keepCounters && step.signal == Step::Signal::Counter)
                    step.signal = Step::Signal::Plain;
            std::ranges::generate(memory, std::ref(random));
            std::vector<uint32_t> model = copyOf(memory);
            Graph graph(*this, module("basic"), memory, steps);
            for (int round = 0; round < (record && keepCounters ? 1 : rounds); ++round) {
                graph.run(record, round, random);
                for (const Step &step : steps)
                    step.runOn(model);
                ASSERT_TRUE(std::ranges::equal(memory, model)) << "seed " << seed << ", round " << round;
            }
        }
    }
};

TEST_F(RandomGraphs, MatchTheModelOnImmediateLists) {
    check(false, true);
}

TEST_F(RandomGraphs, MatchTheModelOnRecordedListsInAnyOrder) {
    check(true, true);
}

TEST_F(RandomGraphs, MatchTheModelEachTimeTheyAreExecuted) {
    check(true, false);
}

} // namespace
