// Handles, and the objects behind them.
#pragma once

#include <level_zero/ze_ddi_common.h>

#include <atomic>
#include <compare>
#include <string_view>
#include <utility>

namespace nadir {

/// The four table pointers through which the loader dispatches. The API layer defines them.
extern const ze_handle_t dispatchTables;

/// What a handle points at. Slots are never freed and are reused late, so the loader can still dispatch
/// through a handle that was just destroyed, and the driver can still refuse it.
struct HandleSlot {
    ze_handle_t dispatch;
    /// An address that stands for the object's class; null once the object is gone.
    std::atomic<const void *> tag;
    void *object;
    HandleSlot *nextFree;
    /// How many objects have had the slot and are gone.
    std::atomic<uint64_t> generation;

    static HandleSlot &acquire(const void *tag, void *object);
    void release() noexcept;
};

/// A handle that can tell whether its object still exists, even after its slot has been used again.
class WeakHandle {
public:
    explicit WeakHandle(HandleSlot &slot) : slot_(&slot), generation_(slot.generation) {}

    bool isAlive() const { return slot_->generation == generation_; }
    template <class Handle>
    Handle as() const {
        return reinterpret_cast<Handle>(slot_);
    }

    auto operator<=>(const WeakHandle &) const = default;

private:
    HandleSlot *slot_;
    uint64_t generation_;
};

/// The base of every class that applications hold by a `Handle`.
template <class Self, class Handle>
class Object {
public:
    Object(const Object &) = delete;
    Object &operator=(const Object &) = delete;

    Handle handle() const { return reinterpret_cast<Handle>(&slot_); }
    WeakHandle weakHandle() const { return WeakHandle(slot_); }

    /// The object behind a handle that is not null, or null if it is not a live one of this class.
    static Self *find(const void *handle) {
        const auto *slot = static_cast<const HandleSlot *>(handle);
        if (slot->tag.load(std::memory_order_relaxed) != &tag)
            return nullptr;
        return static_cast<Self *>(static_cast<Object *>(slot->object));
    }

private:
    friend Self;
    Object() : slot_(HandleSlot::acquire(&tag, this)) {}
    ~Object() { slot_.release(); }

    // Writable, so that no linker folds the tags of two classes into one.
    static inline char tag;
    HandleSlot &slot_;
};

[[noreturn, gnu::cold]] void failBadHandle(const void *handle, std::string_view parameter, const char *noun);

/// The object behind a handle. `T::noun` names the class in the error for any other handle.
template <class T>
[[gnu::always_inline]] inline T &fromHandle(const void *handle, const char *parameter) {
    T *object = handle != nullptr ? T::find(handle) : nullptr;
    if (object == nullptr)
        failBadHandle(handle, parameter, T::noun);
    return *object;
}

template <class T>
T *fromOptionalHandle(const void *handle, const char *parameter) {
    return handle != nullptr ? &fromHandle<T>(handle, parameter) : nullptr;
}

/// Makes an object that the application owns until it asks for destroyObject().
template <class T, class... Arguments>
auto createObject(Arguments &&...arguments) {
    return (new T(std::forward<Arguments>(arguments)...))->handle();
}

template <class T>
void destroyObject(T &object) {
    delete &object;
}

} // namespace nadir
