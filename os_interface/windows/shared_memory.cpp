// Memory that this process can map several times. It cannot be passed to another.
#include "os_interface/shared_memory.h"

#include "base/numbers.h"
#include "os_interface/windows/address_space.h"

namespace nadir::os {
namespace {

[[noreturn]] void failUnshared() {
    fail(ZE_RESULT_ERROR_UNSUPPORTED_FEATURE, "on Windows, Nadir shares no memory between processes");
}

class Section final : public SharedMemory {
public:
    explicit Section(size_t size)
        : size_(size),
          section_(CreateFileMappingW(INVALID_HANDLE_VALUE, nullptr, PAGE_READWRITE,
                                      static_cast<DWORD>(size >> 32), static_cast<DWORD>(size), nullptr)) {
        if (!section_)
            failSystem("create", "physical memory");
    }

    size_t size() const override { return size_; }

    void mapAt(std::byte *address, size_t size, size_t offset, Access access) override {
        AddressSpace::get().mapView(address, size, section_.get(), offset);
        if (access != Access::ReadWrite)
            protectPages(address, size, access);
    }

    Reference reference() const override { failUnshared(); }
    int lend() override { failUnshared(); }
    void refuseNewWriters() override { failUnshared(); }
    void replace(std::byte *, const std::function<void()> &) override { failUnshared(); }

private:
    const size_t size_;
    const Handle section_;
};

} // namespace

std::shared_ptr<SharedMemory> SharedMemory::create(size_t size) {
    // A view takes whole pages.
    return std::make_shared<Section>(roundUp(size, pageSize()));
}

std::shared_ptr<SharedMemory> SharedMemory::import(int) {
    failUnshared();
}

std::shared_ptr<SharedMemory> SharedMemory::open(const Reference &, int) {
    failUnshared();
}

std::pair<SharedMemory::Reference, size_t> SharedMemory::describe(int) {
    failUnshared();
}

} // namespace nadir::os
