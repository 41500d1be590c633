#include "runtime.h"
#include "zello_common.h"

#include <optional>

namespace suite {
namespace {

class LevelZeroJob final : public Job {
public:
    LevelZeroJob(const zello::Session &session, ze_command_list_handle_t list, ze_module_handle_t module,
                 const char *name, const Workload &workload)
        : kernel_(zello::createKernel(module, name)),
          groups_{workload.globalSize[0] / workload.groupSize[0],
                  workload.globalSize[1] / workload.groupSize[1], 1},
          list_(list) {
        CHECK(zeKernelSetGroupSize(kernel_, workload.groupSize[0], workload.groupSize[1], 1));
        for (uint32_t index = 0; index < workload.arguments.size(); ++index)
            std::visit([&](const auto &value) { set(session, index, value); }, workload.arguments[index]);
    }

    void run(unsigned count) override {
        for (unsigned i = 0; i < count; ++i)
            CHECK(zeCommandListAppendLaunchKernel(list_, kernel_, &groups_, nullptr, 0, nullptr));
        CHECK(zeCommandListHostSynchronize(list_, zello::forever));
    }

    void readOutput(std::span<std::byte> output) override {
        copy(output.data(), buffers_.front().get(), output.size());
    }

    void readOutput(Image &output) override {
        CHECK(zeCommandListAppendImageCopyToMemory(list_, output.bytes.data(), images_.front(), nullptr,
                                                   nullptr, 0, nullptr));
        CHECK(zeCommandListHostSynchronize(list_, zello::forever));
    }

private:
    template <class Value>
    void set(const zello::Session &, uint32_t index, const Value &value) {
        CHECK(zeKernelSetArgumentValue(kernel_, index, sizeof(Value), &value));
    }

    template <class Element>
    void set(const zello::Session &session, uint32_t index, const std::vector<Element> &values) {
        const size_t bytes = std::span(values).size_bytes();
        buffers_.push_back(session.allocate<std::byte>(ZE_MEMORY_TYPE_DEVICE, bytes));
        copy(buffers_.back().get(), values.data(), bytes);
        set(session, index, buffers_.back().get());
    }

    void set(const zello::Session &session, uint32_t index, const Image &image) {
        const ze_image_desc_t desc{
            .stype = ZE_STRUCTURE_TYPE_IMAGE_DESC,
            .flags = index == 0 ? ze_image_flags_t{ZE_IMAGE_FLAG_KERNEL_WRITE} : 0,
            .type = image.size[2] > 1 ? ZE_IMAGE_TYPE_3D : ZE_IMAGE_TYPE_2D,
            .format = {image.channels == 1 ? ZE_IMAGE_FORMAT_LAYOUT_8 : ZE_IMAGE_FORMAT_LAYOUT_8_8_8_8,
                       ZE_IMAGE_FORMAT_TYPE_UNORM, ZE_IMAGE_FORMAT_SWIZZLE_R, ZE_IMAGE_FORMAT_SWIZZLE_G,
                       ZE_IMAGE_FORMAT_SWIZZLE_B, ZE_IMAGE_FORMAT_SWIZZLE_A},
            .width = image.size[0],
            .height = image.size[1],
            .depth = image.size[2]};
        CHECK(zeImageCreate(session.context, session.device, &desc,
                            images_.emplace_back(zeImageDestroy).address()));
        CHECK(zeCommandListAppendImageCopyFromMemory(list_, images_.back(), image.bytes.data(), nullptr,
                                                     nullptr, 0, nullptr));
        CHECK(zeCommandListHostSynchronize(list_, zello::forever));
        set(session, index, ze_image_handle_t{images_.back()});
    }

    void copy(void *to, const void *from, size_t bytes) {
        CHECK(zeCommandListAppendMemoryCopy(list_, to, from, bytes, nullptr, 0, nullptr));
        CHECK(zeCommandListHostSynchronize(list_, zello::forever));
    }

    zello::Owned<ze_kernel_handle_t> kernel_;
    ze_group_count_t groups_;
    std::vector<zello::Buffer<std::byte>> buffers_;
    std::vector<zello::Owned<ze_image_handle_t>> images_;
    ze_command_list_handle_t list_;
};

class LevelZeroRuntime final : public Runtime {
public:
    std::unique_ptr<Job> load(const char *kernel, const Workload &workload) override {
        if (!module_)
            module_.emplace(session_.createModule(moduleName()));
        return std::make_unique<LevelZeroJob>(session_, list_, *module_, kernel, workload);
    }

private:
    zello::Session session_;
    std::optional<zello::Owned<ze_module_handle_t>> module_;
    zello::Owned<ze_command_list_handle_t> list_ =
        session_.createImmediateList(zello::Group::Compute, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
};

} // namespace

std::unique_ptr<Runtime> openRuntime() {
    return std::make_unique<LevelZeroRuntime>();
}

} // namespace suite
