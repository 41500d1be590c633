#include "features.h"
#include "zello_common.h"

#include <optional>

namespace {

using features::Words, zello::forever, zello::Group, zello::Owned;

class LevelZero : zello::Session {
public:
    using Memory = zello::Buffer<uint32_t>;
    using Image = Owned<ze_image_handle_t>;
    using Graph = Owned<ze_command_list_handle_t>;

    LevelZero() {
        for (uint32_t i = 0; i < features::hops; ++i)
            events_.push_back(zello::createEvent(pool_, i));
    }

    Memory allocate(size_t words) const { return Session::allocate<uint32_t>(ZE_MEMORY_TYPE_DEVICE, words); }
    void finish() const { CHECK(zeCommandListHostSynchronize(first_, forever)); }

    void write(const Memory &to, const Words &from) const { move(to.get(), from.data(), from.size()); }
    void read(Words &to, const Memory &from) const { move(to.data(), from.get(), to.size()); }
    void copy(const Memory &to, const Memory &from, size_t words) const { move(to.get(), from.get(), words); }

    void fill(const Memory &to, uint32_t word, size_t words) const {
        CHECK(zeCommandListAppendMemoryFill(first_, to.get(), &word, sizeof word, words * sizeof word,
                                            nullptr, 0, nullptr));
    }

    void copyRegion(const Memory &to, const Memory &from, uint32_t width, uint32_t height,
                    uint32_t pitch) const {
        const ze_copy_region_t region{.width = 4 * width, .height = height, .depth = 1};
        CHECK(zeCommandListAppendMemoryCopyRegion(first_, to.get(), &region, 4 * pitch, 4 * pitch * height,
                                                  from.get(), &region, 4 * pitch, 4 * pitch * height, nullptr,
                                                  0, nullptr));
    }

    Image createImage(uint32_t side) const {
        const ze_image_desc_t desc{.stype = ZE_STRUCTURE_TYPE_IMAGE_DESC,
                                   .type = ZE_IMAGE_TYPE_2D,
                                   .format = {ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8, ZE_IMAGE_FORMAT_TYPE_UNORM,
                                              ZE_IMAGE_FORMAT_SWIZZLE_R, ZE_IMAGE_FORMAT_SWIZZLE_G,
                                              ZE_IMAGE_FORMAT_SWIZZLE_B, ZE_IMAGE_FORMAT_SWIZZLE_A},
                                   .width = side,
                                   .height = side,
                                   .depth = 1};
        Image image(zeImageDestroy);
        CHECK(zeImageCreate(context, device, &desc, image.address()));
        return image;
    }

    void writeImage(const Image &to, uint32_t, const Words &from) const {
        CHECK(zeCommandListAppendImageCopyFromMemory(first_, to, from.data(), nullptr, nullptr, 0, nullptr));
    }

    void readImage(Words &to, const Image &from, uint32_t) const {
        CHECK(zeCommandListAppendImageCopyToMemory(first_, to.data(), from, nullptr, nullptr, 0, nullptr));
    }

    void bind(const Memory &words, uint32_t items) {
        const void *address = words.get();
        CHECK(zeKernelSetArgumentValue(kernel_, 0, sizeof address, static_cast<const void *>(&address)));
        CHECK(zeKernelSetGroupSize(kernel_, features::groupSize, 1, 1));
        groups_ = {items / features::groupSize, 1, 1};
    }

    void launch() const { launchOn(target_, nullptr, nullptr); }

    void launchAndWaitForEvent() const {
        launchOn(first_, events_[0], nullptr);
        CHECK(zeEventHostSynchronize(events_[0], forever));
        CHECK(zeEventHostReset(events_[0]));
    }

    void alternateQueues() const {
        for (uint32_t i = 0; i < features::hops; ++i)
            launchOn(i % 2 == 0 ? second_ : first_, events_[i],
                     i != 0 ? static_cast<ze_event_handle_t>(events_[i - 1]) : nullptr);
        finish();
        for (const auto &event : events_)
            CHECK(zeEventHostReset(event));
    }

    std::optional<Graph> record(const std::function<void()> &commands) {
        Graph list = createList(Group::Compute);
        target_ = list;
        commands();
        target_ = first_;
        CHECK(zeCommandListClose(list));
        return list;
    }

    void replay(Graph &list) const {
        CHECK(zeCommandQueueExecuteCommandLists(queue_, 1, list.address(), nullptr));
        CHECK(zeCommandQueueSynchronize(queue_, forever));
    }

private:
    void move(uint32_t *to, const uint32_t *from, size_t words) const {
        CHECK(zeCommandListAppendMemoryCopy(first_, to, from, words * sizeof *to, nullptr, 0, nullptr));
    }

    void launchOn(ze_command_list_handle_t list, ze_event_handle_t signal, ze_event_handle_t wait) const {
        CHECK(
            zeCommandListAppendLaunchKernel(list, kernel_, &groups_, signal, wait != nullptr ? 1 : 0, &wait));
    }

    static constexpr auto asynchronous = ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS;

    const Owned<ze_module_handle_t> module_ = createModule("increment");
    const Owned<ze_kernel_handle_t> kernel_ = zello::createKernel(module_, "increment");
    ze_group_count_t groups_{};
    const Owned<ze_event_pool_handle_t> pool_ = createEventPool(features::hops);
    std::vector<Owned<ze_event_handle_t>> events_;
    const Owned<ze_command_list_handle_t> first_ = createImmediateList(Group::Compute, asynchronous);
    const Owned<ze_command_list_handle_t> second_ = createImmediateList(Group::Compute, asynchronous);
    const Owned<ze_command_queue_handle_t> queue_ = createQueue(Group::Compute, asynchronous);
    /// What launch() appends to.
    ze_command_list_handle_t target_ = first_;
};

} // namespace

int main(int count, char **values) {
    return features::run<LevelZero>(count, values);
}
