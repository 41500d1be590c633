#pragma once

#include <cstdint>

namespace nadir::compiler {

/// How a value differs between the lanes of a sub-group.
///
/// A linear value is `base + stride * lane`, in the wrapping arithmetic of its type. Sign extension, masking
/// and division keep a value linear only while its lanes do not straddle a boundary. Such a value is
/// `guarded`: one scalar test says, at run time, whether it is linear this time.
struct Shape {
    enum class Kind : uint8_t { Unknown, Linear, Varying };

    Kind kind = Kind::Unknown;
    int64_t stride = 0;
    bool guarded = false;

    static Shape linear(int64_t stride, bool guarded = false) { return {Kind::Linear, stride, guarded}; }
    static Shape uniform() { return linear(0); }
    static Shape varying() { return {Kind::Varying}; }

    bool isLinear() const { return kind == Kind::Linear; }
    /// Linear on no condition: its base says everything.
    bool isExact() const { return isLinear() && !guarded; }
    bool isUniform() const { return isExact() && stride == 0; }

    /// What can be said of a value that has either shape.
    Shape meet(Shape other) const {
        if (kind == Kind::Unknown || other.kind == Kind::Unknown)
            return kind == Kind::Unknown ? other : *this;
        return isLinear() && other.isLinear() && stride == other.stride
                   ? linear(stride, guarded || other.guarded)
                   : varying();
    }

    bool operator==(const Shape &) const = default;
};

} // namespace nadir::compiler
