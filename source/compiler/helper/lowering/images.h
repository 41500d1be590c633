// The four primitives of images, as the targets meet them.
#pragma once

#include "compiler/helper/lowering/primitives.h"
#include "compiler/image_descriptor.h"

namespace nadir::compiler {

inline bool isImagePrimitive(std::optional<Primitive> primitive) {
    return primitive >= Primitive::ReadImage && primitive <= Primitive::QueryImage;
}

/// A call to one of them, taken apart. What the primitive lacks is null.
struct ImageCall {
    explicit ImageCall(const llvm::CallInst &call);

    /// Without the layer, which follows them in `at`.
    unsigned dimensions() const;
    bool isArray() const { return type == ZE_IMAGE_TYPE_1DARRAY || type == ZE_IMAGE_TYPE_2DARRAY; }

    Primitive primitive;
    llvm::Value *image;
    ze_image_type_t type = ZE_IMAGE_TYPE_1D;
    bool isFloat = false;
    llvm::Value *at = nullptr;
    llvm::Value *sampler = nullptr;
    llvm::Value *words = nullptr;
    ImageFact fact = ImageFact::Width;
};

} // namespace nadir::compiler
