// The lives of OpenCL's objects. Their handles are base/handle.h's, with the ICD's table as the first word.
#pragma once

#include "base/handle.h"
#include "opencl/errors.h"

#include <boost/smart_ptr/intrusive_ptr.hpp>

#include <span>
#include <vector>

namespace nadir::opencl {

/// An object lives while the application has a reference to it, or another object has a Ref. The two are
/// counted apart, so that an application that releases too often gets an error and frees nothing that is in
/// use.
class Counted {
public:
    Counted(const Counted &) = delete;
    Counted &operator=(const Counted &) = delete;

    /// The application's.
    cl_uint references() const { return references_; }

    void retain() {
        if (references_++ == 0)
            intrusive_ptr_add_ref(this);
    }

    /// Returns false if the application has no reference.
    bool release() {
        cl_uint count = references_;
        while (count != 0 && !references_.compare_exchange_weak(count, count - 1)) {
        }
        if (count == 1)
            intrusive_ptr_release(this);
        return count != 0;
    }

    // NOLINTBEGIN(readability-identifier-naming): Boost looks for these names.
    friend void intrusive_ptr_add_ref(const Counted *object) {
        object->owners_.fetch_add(1, std::memory_order_relaxed);
    }
    friend void intrusive_ptr_release(const Counted *object) {
        if (object->owners_.fetch_sub(1, std::memory_order_acq_rel) == 1)
            const_cast<Counted *>(object)->destroy();
    }
    // NOLINTEND(readability-identifier-naming)

protected:
    Counted() = default;
    virtual ~Counted() = default;

    /// When the last owner has gone. An override may make a new one instead.
    virtual void destroy() { delete this; }

private:
    std::atomic<cl_uint> references_{0};
    /// The Refs, and one for all of the application's references.
    mutable std::atomic<uint32_t> owners_{0};
};

template <class T>
using Ref = boost::intrusive_ptr<T>;

template <class T, class... Arguments>
Ref<T> make(Arguments &&...arguments) {
    return new T(std::forward<Arguments>(arguments)...);
}

/// Gives the application a reference.
template <class T>
auto handOut(const Ref<T> &object) {
    object->retain();
    return object->handle();
}

/// The object behind a handle. `T::invalid` is the code for any other handle, and `T::noun` names the class.
template <class T>
T &objectOf(const void *handle, cl_int code = T::invalid) {
    T *object = handle != nullptr ? T::find(handle) : nullptr;
    if (object == nullptr)
        refuse(code, "{} is not the handle of {}, or has been released", handle, T::noun);
    return *object;
}

template <class T>
auto handleOf(const Ref<T> &object) {
    return object ? object->handle() : nullptr;
}

template <class T>
auto handlesOf(const std::vector<Ref<T>> &objects) {
    std::vector<decltype(objects[0]->handle())> handles;
    handles.reserve(objects.size());
    for (const Ref<T> &object : objects)
        handles.push_back(object->handle());
    return handles;
}

// The bodies of clRetain* and clRelease*.

template <class T>
void retainObject(T &object) {
    object.retain();
}

template <class T>
void releaseObject(T &object) {
    if (!object.release())
        refuse(T::invalid, "{} has been released more often than it was retained", T::noun);
}

/// An array that may be absent, in which case its count is 0.
template <class Item>
std::span<Item> optionalList(cl_uint count, Item *items, const char *name, cl_int code = CL_INVALID_VALUE) {
    if ((count == 0) != (items == nullptr))
        refuse(code, "{} is {}null, and its count is {}", name, items == nullptr ? "" : "not ", count);
    return {items, count};
}

template <class Item>
std::span<Item> requiredList(cl_uint count, Item *items, const char *name) {
    if (count == 0 || items == nullptr)
        refuse(CL_INVALID_VALUE, "{} is null or empty", name);
    return {items, count};
}

/// Calls `take(name, value)` for each pair of a list that ends with 0, and refuses with `code` a name that
/// comes twice or that `take` returns false for. Returns a copy of the list, which is empty for a null one.
template <class Word, class Take>
std::vector<Word> readProperties(const Word *list, cl_int code, Take take) {
    std::vector<Word> copy;
    for (; list != nullptr && *list != 0; list += 2) {
        for (size_t earlier = 0; earlier < copy.size(); earlier += 2)
            if (copy[earlier] == list[0])
                refuse(code, "the property {:#x} is given twice", list[0]);
        if (!take(list[0], list[1]))
            refuse(code, "the property {:#x} is unknown, or cannot have the value {:#x}", list[0], list[1]);
        copy.insert(copy.end(), {list[0], list[1]});
    }
    if (list != nullptr)
        copy.push_back(0);
    return copy;
}

} // namespace nadir::opencl
