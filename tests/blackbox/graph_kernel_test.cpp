// Graphs that launch kernels.

#include "graph_test.h"
#include "support/temporary_folder.h"

#include <random>

namespace {

using testing::HasSubstr;
using testing::Not;

class GraphKernels : public GraphTest {
protected:
    std::string dump(ze_graph_handle_t graph, ze_record_replay_graph_ext_dump_mode_t mode) const {
        const ze_record_replay_graph_ext_dump_desc_t desc{ZE_STRUCTURE_TYPE_RECORD_REPLAY_GRAPH_EXT_DUMP_DESC,
                                                          nullptr, mode};
        const std::filesystem::path path = folder.path() / "graph.dot";
        CHECK(FROM_DRIVER(zeGraphDumpContentsExt)(graph, path.c_str(), &desc));
        return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
    }

    const TemporaryFolder folder;
    uint32_t &value = newCell();
};

TEST_F(GraphKernels, KeepTheArgumentsOfTheirCapture) {
    const auto kernel = kernelOf("fold", &value);
    const Executable graph = capture([&] {
        for (uint32_t amount = 0; amount < 40; ++amount) {
            CHECK(zeKernelSetArgumentValue(kernel, 1, sizeof amount, &amount));
            launch(primary, kernel);
        }
    });
    uint32_t expected = 0;
    for (List list : {primary, primary, side, primary, side, side}) {
        replay(list, graph);
        for (uint32_t amount = 0; amount < 40; ++amount)
            expected = folded(expected, amount);
    }
    finish(side);
    EXPECT_EQ(value, expected);
}

// The kernel ends only once the other branch has set its flag.
TEST_F(GraphKernels, RunBesideACopyOnAnotherBranch) {
    const auto waiting = zello::createKernel(module("basic"), "wait_for_flag", &value);
    for (List spinner : {primary, side}) {
        const Executable graph = capture([&] {
            link(primary, copier);
            link(primary, side);
            launch(spinner, waiting);
            copy(copier, value, newCell(1));
            link(side, primary);
            link(copier, primary);
        });
        for (int round = 0; round < 3; ++round) {
            value = 0;
            replay(primary, graph);
            EXPECT_EQ(zeCommandListHostSynchronize(primary, patiently), ZE_RESULT_SUCCESS);
            std::atomic_ref(value).store(1);
            finish(primary);
        }
    }
}

TEST_F(GraphKernels, MustNotBeDestroyedNorTheirMemoryFreed) {
    auto memory = allocate<uint32_t>(ZE_MEMORY_TYPE_DEVICE, 1);
    auto kernel = kernelOf("fold", memory.get(), 1U);
    const Executable graph = capture([&] { launch(primary, kernel); });
    memory.reset();
    EXPECT_REFUSED(tryReplay(primary, graph), INVALID_GRAPH, "freed");
    destroy(kernel);
    EXPECT_REFUSED(tryReplay(primary, graph), INVALID_GRAPH, "a kernel that has been destroyed");
}

TEST_F(GraphKernels, AreDumpedWithTheirArgumentsAndEdges) {
    const auto kernel = kernelOf("fold", &value, 0xabcdU);
    begin(primary);
    link(primary, side);
    launch(side, kernel);
    link(side, primary);
    const auto graph = end(primary);
    const std::string detailed = dump(graph, ZE_RECORD_REPLAY_GRAPH_EXT_DUMP_MODE_DETAILED);
    EXPECT_THAT(detailed,
                testing::AllOf(testing::StartsWith("digraph {"), HasSubstr("fold"), HasSubstr("0x0000abcd"),
                               HasSubstr("list0_0 -> list1_0"), HasSubstr("list1_2 -> list0_1")));
    EXPECT_THAT(dump(graph, ZE_RECORD_REPLAY_GRAPH_EXT_DUMP_MODE_SIMPLE),
                testing::AllOf(HasSubstr("fold"), Not(HasSubstr("abcd"))));
    EXPECT_REFUSED(FROM_DRIVER(zeGraphDumpContentsExt)(graph, folder.path().c_str(), nullptr), NOT_AVAILABLE,
                   "cannot be written");
}

TEST_F(GraphKernels, AreDumpedWithTheirNamesAsText) {
    const std::string plain = "fold_from";
    // Intel's compiler writes names into YAML, and makes file names of them.
    const std::string odd = isIntelGpu() ? plain : "a\\\"];\nb[c";
    std::string spirv = zello::readSpirv("commands");
    for (size_t at = 0; (at = spirv.find(plain, at)) != std::string::npos; at += plain.size())
        spirv.replace(at, plain.size(), odd);
    const ze_module_desc_t desc{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                .inputSize = spirv.size(),
                                .pInputModule = reinterpret_cast<const uint8_t *>(spirv.data())};
    Owned<ze_module_handle_t> renamed(zeModuleDestroy);
    CHECK(zeModuleCreate(context, device, &desc, renamed.address(), nullptr));
    const auto kernel = zello::createKernel(renamed, odd.c_str(), &value, 1U, &value);
    begin(primary);
    launch(primary, kernel);
    EXPECT_THAT(
        dump(end(primary), ZE_RECORD_REPLAY_GRAPH_EXT_DUMP_MODE_SIMPLE),
        testing::MatchesRegex("digraph \\{\n[^\n]*\n  list0_0 \\[label=\"([^\"\\\n]|\\\\.)*\"\\];\n\\}\n"));
}

/// Each command writes one cell and reads another, and waits for just the commands that it conflicts with.
class GraphRandom : public GraphTest, public testing::WithParamInterface<uint32_t> {
protected:
    static constexpr size_t cellCount = 6;

    struct Node {
        bool isCopy;
        size_t to, from;
        uint32_t amount;
        ze_event_handle_t signal;
    };

    size_t pick(size_t choices) { return random() % choices; }

    /// The last writer of both cells, and those that have read the target since.
    std::vector<ze_event_handle_t> conflictsOf(const Node &node) const {
        std::vector<ze_event_handle_t> waits;
        bool targetFound = false;
        bool sourceFound = false;
        for (auto earlier = nodes.rbegin(); earlier != nodes.rend(); ++earlier) {
            if ((!targetFound && (earlier->to == node.to || earlier->from == node.to)) ||
                (!sourceFound && earlier->to == node.from))
                waits.push_back(earlier->signal);
            targetFound |= earlier->to == node.to;
            sourceFound |= earlier->to == node.from;
        }
        return waits;
    }

    void appendNode(List list, ze_event_handle_t root) {
        const size_t to = pick(cellCount);
        const Node node{list == copier || pick(5) == 0, to, (to + 1 + pick(cellCount - 1)) % cellCount,
                        static_cast<uint32_t>(pick(1000)),
                        newEvent(static_cast<EventKind>(pick(3)), pick(6) == 0)};
        Events events{node.signal, conflictsOf(node)};
        events.waits.push_back(root);
        if (node.isCopy)
            copy(list, cells[to], cells[node.from], events);
        else
            launch(list,
                   kernels.emplace_back(kernelOf("fold_from", &cells[to], node.amount, &cells[node.from])),
                   events);
        nodes.push_back(node);
    }

    std::mt19937 random{GetParam()};
    std::vector<uint32_t> model{1, 2, 3, 4, 5, 6};
    const std::span<uint32_t> cells = share(model);
    std::vector<Node> nodes;
    std::deque<Owned<ze_kernel_handle_t>> kernels;
};

TEST_P(GraphRandom, ReplaysAgreeWithAModel) {
    const std::array lists{primary, side, copier, newList()};
    const Executable graph = capture([&] {
        ze_event_handle_t root = newEvent(EventKind::CounterBased);
        barrier(primary, {root});
        for (int count = 0; count < 50; ++count)
            appendNode(lists.at(pick(lists.size())), root);
        for (List list : std::span(lists).subspan(1))
            link(list, primary);
    });
    const Executable nested = capture([&] { replay(primary, graph); });
    for (int round = 0; round < 4; ++round) {
        const Executable chosen = round % 2 == 0 ? graph : nested;
        for (List list : {primary, pick(2) == 0 ? primary : side, side}) {
            replay(list, chosen);
            for (const Node &node : nodes)
                model[node.to] = model[node.from] + (node.isCopy ? 0 : model[node.to] * 33 + node.amount);
        }
        finish(side);
        ASSERT_EQ(copyOf(cells), model) << "round " << round;
    }
}

INSTANTIATE_TEST_SUITE_P(, GraphRandom, testing::Range(1U, 7U));

} // namespace
