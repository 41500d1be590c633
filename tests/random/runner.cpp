// Runs the launches on its standard input on the first device, and prints what each leaves in its buffers.
//
// It prints "built" once it has the module, and for each launch "compiled" and then its result. So its caller
// can tell from the last line what a crash or a hang belongs to. A hang ends it with SIGALRM.

#include "launch.h"
#include "zello_common.h"

#include <nadir/nadir.h>
#include <unistd.h>

#include <cstring>

namespace {

constexpr unsigned secondsToCompile = 120;

void reportStep(const char *step) {
    std::cout << step << '\n' << std::flush;
}

/// Device memory between two unmapped ranges. The context frees it.
class GuardedMemory {
public:
    explicit GuardedMemory(const zello::Session &session) {
        constexpr size_t leastBytes = size_t{1} << 20;
        size_t page = 0;
        CHECK(zeVirtualMemQueryPageSize(session.context, session.device, leastBytes, &page));
        bytes_ = (leastBytes + page - 1) / page * page;
        void *reserved = nullptr;
        CHECK(zeVirtualMemReserve(session.context, nullptr, 3 * bytes_, &reserved));
        start_ = static_cast<uint8_t *>(reserved) + bytes_;
        ze_physical_mem_desc_t desc{.stype = ZE_STRUCTURE_TYPE_PHYSICAL_MEM_DESC, .size = bytes_};
        ze_physical_mem_handle_t memory = nullptr;
        CHECK(zePhysicalMemCreate(session.context, session.device, &desc, &memory));
        CHECK(zeVirtualMemMap(session.context, start_, bytes_, memory, 0,
                              ZE_MEMORY_ACCESS_ATTRIBUTE_READWRITE));
    }

    uint8_t *placeOf(const BufferImage &image) const {
        zello::require(image.bytes.size() <= bytes_,
                       "a buffer of at most " + std::to_string(bytes_) + " bytes");
        return start_ + image.offsetIn(bytes_);
    }

private:
    uint8_t *start_ = nullptr;
    size_t bytes_ = 0;
};

class Runner : zello::Session {
public:
    Runner() {
        memories_.reserve(Launch::bufferCount);
        for (size_t index = 0; index < Launch::bufferCount; ++index)
            memories_.emplace_back(static_cast<const Session &>(*this));
    }

    /// Prints the kind of the device, then its sub-group sizes.
    void describe() const {
        ze_device_properties_t properties{.stype = ZE_STRUCTURE_TYPE_DEVICE_PROPERTIES};
        CHECK(zeDeviceGetProperties(device, &properties));
        ze_device_compute_properties_t limits{.stype = ZE_STRUCTURE_TYPE_DEVICE_COMPUTE_PROPERTIES};
        CHECK(zeDeviceGetComputeProperties(device, &limits));
        constexpr uint32_t nvidia = 0x10de;
        const char *gpu = properties.vendorId == nvidia ? "nvidia" : "intel";
        std::cout << (properties.deviceId == NADIR_HOST_DEVICE_ID ? "host" : gpu);
        for (const uint32_t size : std::span(limits.subGroupSizes, limits.numSubGroupSizes))
            std::cout << ' ' << size;
        std::cout << '\n';
    }

    void build(const std::string &path, const char *flags) {
        const std::ifstream file(path, std::ios::binary);
        zello::require(file.is_open(), "a module at " + path);
        const std::string spirv = (std::ostringstream() << file.rdbuf()).str();
        const ze_module_desc_t desc{.stype = ZE_STRUCTURE_TYPE_MODULE_DESC,
                                    .format = ZE_MODULE_FORMAT_IL_SPIRV,
                                    .inputSize = spirv.size(),
                                    .pInputModule = reinterpret_cast<const uint8_t *>(spirv.data()),
                                    .pBuildFlags = flags};
        zello::Owned log(zeModuleBuildLogDestroy);
        alarm(secondsToCompile);
        if (zeModuleCreate(context, device, &desc, module_.address(), log.address()) != ZE_RESULT_SUCCESS) {
            size_t size = 0;
            CHECK(zeModuleBuildLogGetString(log, &size, nullptr));
            std::vector<char> text(size + 1);
            CHECK(zeModuleBuildLogGetString(log, &size, text.data()));
            throw std::runtime_error(text.data());
        }
        reportStep("built");
    }

    void run(const Launch &launch, unsigned seconds) const {
        const std::vector<BufferImage> images = initialBuffers(launch);
        const auto argument = [&](size_t index) {
            return memories_[index].placeOf(images[index]) + images[index].start;
        };
        alarm(secondsToCompile);
        const auto kernel = zello::createKernel(module_, launch.name.c_str(), argument(0), argument(1),
                                                argument(2), argument(3), launch.a, launch.b);
        if (launch.localBytes != 0)
            CHECK(zeKernelSetArgumentValue(kernel, Launch::bufferCount + 2, launch.localBytes, nullptr));
        CHECK(zeKernelSetGroupSize(kernel, launch.size[0], launch.size[1], 1));
        groups_[0] = {launch.groups[0], launch.groups[1], 1};
        auto list = createList(zello::Group::Compute);
        if (launch.isIndirect)
            CHECK(zeCommandListAppendLaunchKernelIndirect(list, kernel, groups_.get(), nullptr, 0, nullptr));
        else
            CHECK(zeCommandListAppendLaunchKernel(list, kernel, groups_.get(), nullptr, 0, nullptr));
        CHECK(zeCommandListClose(list));
        reportStep("compiled");

        // Under eager tuning, each launch runs another variant.
        const char *tuning = std::getenv("NADIR_HOST_TUNING");
        const bool isTuned = tuning != nullptr && std::string_view(tuning) == "eager";
        const std::vector<BufferImage> first = execute(list, images, isTuned ? secondsToCompile : seconds);
        constexpr unsigned mostVariants = 7;
        for (unsigned variant = 1; isTuned && variant < mostVariants; ++variant)
            zello::require(execute(list, images, secondsToCompile) == first,
                           "the same results from each variant");
        printResult(first);
    }

private:
    std::vector<BufferImage> execute(ze_command_list_handle_t list, std::vector<BufferImage> images,
                                     unsigned seconds) const {
        for (size_t index = 0; index < images.size(); ++index)
            copy(memories_[index].placeOf(images[index]), images[index].bytes.data(),
                 images[index].bytes.size());
        alarm(seconds);
        CHECK(zeCommandQueueExecuteCommandLists(queue_, 1, &list, nullptr));
        CHECK(zeCommandQueueSynchronize(queue_, zello::forever));
        alarm(secondsToCompile);
        for (size_t index = 0; index < images.size(); ++index)
            copy(images[index].bytes.data(), memories_[index].placeOf(images[index]),
                 images[index].bytes.size());
        return images;
    }

    void copy(void *to, const void *from, size_t bytes) const {
        CHECK(zeCommandListAppendMemoryCopy(copier_, to, from, bytes, nullptr, 0, nullptr));
    }

    std::vector<GuardedMemory> memories_;
    zello::Buffer<ze_group_count_t> groups_ = allocate<ze_group_count_t>(ZE_MEMORY_TYPE_HOST, 1);
    zello::Owned<ze_module_handle_t> module_{zeModuleDestroy};
    zello::Owned<ze_command_queue_handle_t> queue_ =
        createQueue(zello::Group::Compute, ZE_COMMAND_QUEUE_MODE_ASYNCHRONOUS);
    zello::Owned<ze_command_list_handle_t> copier_ =
        createImmediateList(zello::Group::Compute, ZE_COMMAND_QUEUE_MODE_SYNCHRONOUS);
};

} // namespace

int main(int count, char **values) try {
    const bool describes = count == 2 && std::strcmp(values[1], "--describe") == 0;
    if (!describes && count != 4) {
        std::cerr
            << "usage: random_kernel_runner --describe | MODULE BUILD-FLAGS SECONDS-PER-LAUNCH < LAUNCHES\n";
        return 2;
    }
    Runner runner;
    if (describes) {
        runner.describe();
        return 0;
    }
    runner.build(values[1], values[2]);
    for (Launch launch; std::cin >> launch;)
        runner.run(launch, static_cast<unsigned>(std::stoul(values[3])));
    return 0;
} catch (const std::exception &error) {
    std::cerr << error.what() << '\n';
    return 1;
}
