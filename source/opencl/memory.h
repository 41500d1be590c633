#pragma once

#include "opencl/copies.h"

namespace nadir::opencl {

/// A part of a buffer, in bytes, or of an image, in texels.
struct Box {
    Extent origin{};
    Extent size{1, 1, 1};
};

enum class Direction : uint8_t { ToHost, FromHost };

/// A buffer or an image.
///
/// A map gives the application a pointer into the object's *view*. That is the object's own memory where the
/// host can use that. Otherwise it is the application's CL_MEM_USE_HOST_PTR or a shadow, which maps and
/// unmaps copy to and from.
class Memory : public Object<Memory, cl_mem>, public Counted {
public:
    static constexpr const char *noun = "a memory object";
    static constexpr cl_int invalid = CL_INVALID_MEM_OBJECT;

    /// What the application has given for it.
    struct Origin {
        std::vector<cl_mem_properties> properties;
        cl_mem_flags flags = 0;
        /// Of CL_MEM_USE_HOST_PTR. Otherwise null.
        std::byte *hostPointer = nullptr;
        /// The buffer under a sub-buffer or an image.
        Ref<Memory> parent;
        size_t offset = 0;
    };

    ~Memory() override;

    Context &context() const { return *context_; }
    cl_mem_object_type type() const { return type_; }
    const Origin &origin() const { return origin_; }
    virtual size_t bytes() const = 0;
    DestructorCallbacks<cl_mem> &destructorCallbacks() { return callbacks_->list; }

    /// Refuses what its CL_MEM_HOST_* flags forbid.
    void checkHostAccess(Direction direction) const;

    /// The first call may allocate it.
    virtual Grid view() = 0;
    /// The whole command that brings a part of the view or of the object up to date. It appends nothing where
    /// they are one.
    virtual void synchronize(Submission &submission, Direction direction, const Box &box) = 0;

    struct Mapping {
        const void *address;
        Box box;
        bool writes;
    };
    void addMapping(const Mapping &mapping);
    /// Refuses an address that is not mapped.
    Mapping takeMapping(const void *address);
    cl_uint mapCount();

protected:
    Memory(Context &context, cl_mem_object_type type, Origin origin);

    /// Host memory that lives as long as the object. The first call allocates it.
    std::byte *shadow(size_t bytes);

private:
    /// Calls the destructor callbacks when it ends.
    struct Farewell {
        ~Farewell() { list.call(handle); }

        Ref<Context> context;
        Ref<Memory> parent;
        cl_mem handle;
        DestructorCallbacks<cl_mem> list;
    };

    Ref<Context> context_;
    cl_mem_object_type type_;
    Origin origin_;
    std::shared_ptr<Farewell> callbacks_;

    std::mutex mutex_;
    Allocation shadow_;
    std::vector<Mapping> mappings_;
};

inline constexpr cl_mem_flags kernelAccessFlags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
inline constexpr cl_mem_flags hostPointerFlags =
    CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// Refuses flags that are unknown or exclude each other.
void checkMemoryFlags(cl_mem_flags flags);
/// For an object with memory of its own. It checks the arguments.
Memory::Origin originOf(const cl_mem_properties *properties, cl_mem_flags flags, void *hostPointer);
/// For an object that lies in a buffer, and inherits what `flags` leaves open.
Memory::Origin originWithin(Memory &parent, cl_mem_flags flags, size_t offset);

/// A buffer or an image, as a parameter of an entry point.
template <class Kind>
Kind *findMemory(const void *handle) {
    Memory *memory = Memory::find(handle);
    return memory != nullptr && (memory->type() == CL_MEM_OBJECT_BUFFER) == Kind::isBuffer
               ? static_cast<Kind *>(memory)
               : nullptr;
}

} // namespace nadir::opencl
