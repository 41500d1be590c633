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

    void readOutput(Floats &output) override { copy(output.data(), buffers_.front().get(), output.size()); }

private:
    template <class Value>
    void set(const zello::Session &, uint32_t index, const Value &value) {
        CHECK(zeKernelSetArgumentValue(kernel_, index, sizeof(Value), &value));
    }

    void set(const zello::Session &session, uint32_t index, const Floats &values) {
        buffers_.push_back(session.allocate<float>(ZE_MEMORY_TYPE_DEVICE, values.size()));
        copy(buffers_.back().get(), values.data(), values.size());
        set(session, index, buffers_.back().get());
    }

    void copy(float *to, const float *from, size_t count) {
        CHECK(zeCommandListAppendMemoryCopy(list_, to, from, count * sizeof(float), nullptr, 0, nullptr));
        CHECK(zeCommandListHostSynchronize(list_, zello::forever));
    }

    zello::Owned<ze_kernel_handle_t> kernel_;
    ze_group_count_t groups_;
    std::vector<zello::Buffer<float>> buffers_;
    ze_command_list_handle_t list_;
};

class LevelZeroRuntime final : public Runtime {
public:
    std::unique_ptr<Job> load(const char *kernel, const Workload &workload) override {
        if (!module_)
            module_.emplace(session_.createModule("suite"));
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
