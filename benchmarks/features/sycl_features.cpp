// DPC++ builds it, so the same program runs on Level Zero and on Intel's CPU runtime. That has no images for
// it.

#include "features.h"

#include <sycl/sycl.hpp>

#include <functional>
#include <memory>
#include <optional>

namespace {

using features::Words;
namespace graphs = sycl::ext::oneapi::experimental;

class Sycl {
public:
    using Memory = std::unique_ptr<uint32_t, std::function<void(uint32_t *)>>;
    using Graph = graphs::command_graph<graphs::graph_state::executable>;

    Memory allocate(size_t words) {
        return {sycl::malloc_device<uint32_t>(words, first_),
                [this](uint32_t *start) { sycl::free(start, first_); }};
    }

    void finish() { first_.wait_and_throw(); }
    void write(const Memory &to, const Words &from) { first_.copy(from.data(), to.get(), from.size()); }
    void read(Words &to, const Memory &from) { first_.copy(from.get(), to.data(), to.size()); }
    void copy(const Memory &to, const Memory &from, size_t words) {
        first_.copy(from.get(), to.get(), words);
    }
    void fill(const Memory &to, uint32_t word, size_t words) { first_.fill(to.get(), word, words); }

    void copyRegion(const Memory &to, const Memory &from, size_t width, size_t height, size_t pitch) {
        first_.ext_oneapi_copy2d(from.get(), pitch, to.get(), pitch, width, height);
    }

    void bind(const Memory &words, uint32_t items) {
        words_ = words.get();
        items_ = items;
    }

    void launch() { launchOn(first_); }
    void launchAndWaitForEvent() { launchOn(first_).wait(); }

    void alternateQueues() {
        std::vector<sycl::event> last;
        for (uint32_t i = 0; i < features::hops; ++i)
            last = {launchOn(i % 2 == 0 ? second_ : first_, last)};
    }

    std::optional<Graph> record(const std::function<void()> &commands) {
        if (!first_.get_device().has(sycl::aspect::ext_oneapi_limited_graph))
            return std::nullopt;
        graphs::command_graph graph(first_);
        graph.begin_recording(first_);
        commands();
        graph.end_recording();
        return graph.finalize();
    }

    void replay(Graph &graph) { first_.ext_oneapi_graph(graph); }

private:
    sycl::event launchOn(sycl::queue &queue, const std::vector<sycl::event> &waits = {}) const {
        return queue.parallel_for(
            sycl::nd_range<1>(items_, features::groupSize), waits,
            [words = words_](sycl::nd_item<1> item) { words[item.get_global_id(0)] += 1; });
    }

    sycl::queue first_{sycl::property::queue::in_order()};
    sycl::queue second_{first_.get_context(), first_.get_device(), sycl::property::queue::in_order()};
    uint32_t *words_ = nullptr;
    size_t items_ = 0;
};

} // namespace

int main(int count, char **values) {
    return features::run<Sycl>(count, values);
}
