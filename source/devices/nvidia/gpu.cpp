#include "devices/nvidia/gpu.h"

namespace nadir::nvidia {
namespace {

constexpr const char *stampPtx = R"(.version 7.0
.target sm_70
.address_size 64
.visible .entry stamp(.param .u64 to) {
    .reg .u64 address, now;
    ld.param.u64 address, [to];
    mov.u64 now, %globaltimer;
    st.u64 [address], now;
    ret;
})";

} // namespace

int factOf(int device, Cuda::Fact fact) {
    int value = 0;
    cuda().fact(&value, fact, device);
    return value;
}

Gpu::Use::~Use() {
    if (Cuda::Context popped = nullptr; isPushed_)
        cuda().popContext.attempt(&popped);
}

Gpu::Gpu(int device) : device_(device) {
    cuda().retainContext(&context_, device);
    const Use use(*this);
    chores_ = createStream();
    const Cuda::PoolProperties properties{.device = device};
    cuda().createPool(&pool_, &properties);
    constexpr int releaseThreshold = 4;
    uint64_t keptBytes = uint64_t{256} << 20;
    cuda().setPoolFact(pool_, releaseThreshold, &keptBytes);
    Cuda::Module module = nullptr;
    cuda().loadModule(&module, stampPtx, 0, nullptr, nullptr);
    cuda().findKernel(&stamp_, module, "stamp");
}

Cuda::Stream Gpu::createStream() {
    constexpr unsigned nonBlocking = 1;
    Cuda::Stream stream = nullptr;
    cuda().createStream(&stream, nonBlocking);
    return stream;
}

void Gpu::checkHealth() const {
    const Use use(*this);
    if (const int result = cuda().queryStream.attempt(chores_); result != Cuda::notReady)
        cuda().queryStream.check(result);
}

backend::Device::Clocks Gpu::readClocks() {
    const Use use(*this);
    const auto word = allocate(sizeof(uint64_t));
    const auto before = os::rawMonotonicTime();
    stamp(reinterpret_cast<uint64_t *>(word.get()), chores_);
    cuda().finishStream(chores_);
    backend::Device::Clocks clocks{(before + os::rawMonotonicTime()) / 2, 0};
    copyNow(&clocks.deviceTicks, word.get(), sizeof clocks.deviceTicks);
    return clocks;
}

std::shared_ptr<std::byte> Gpu::allocate(size_t bytes) const {
    void *address = nullptr;
    cuda().allocate(&address, bytes, pool_, chores_);
    std::shared_ptr<std::byte> memory(static_cast<std::byte *>(address), [this](std::byte *start) {
        const Use use(*this);
        cuda().free.attempt(start, chores_);
    });
    cuda().finishStream(chores_);
    return memory;
}

void Gpu::copyNow(void *to, const void *from, size_t bytes) const {
    cuda().copy(to, from, bytes, chores_);
    cuda().finishStream(chores_);
}

void Gpu::stamp(uint64_t *to, Cuda::Stream stream) const {
    const void *const parameter = &to;
    cuda().launch(stamp_, 1, 1, 1, 1, 1, 1, 0, stream, &parameter, nullptr);
}

std::shared_ptr<std::byte> pinPages(const Gpu &gpu, const std::shared_ptr<os::Pages> &pages) {
    constexpr unsigned portableAndMapped = 1 | 2;
    cuda().pin(pages->data(), pages->size(), portableAndMapped);
    return {pages->data(), [&gpu, pages](std::byte *start) {
                const Gpu::Use use(gpu);
                cuda().unpin.attempt(start);
            }};
}

} // namespace nadir::nvidia
