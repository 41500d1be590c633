// Images and samplers are plain numbers from the translation on. An image is its handle and a sampler its
// bits, each an i64, and a sampled image is a <2 x i64> of both. Attributes of parameters say what they were.
#pragma once

#include <level_zero/ze_api.h>
#include <llvm/IR/Module.h>

#include <optional>

namespace nadir::compiler {

/// Of a function that has an image or a sampler in its signature.
inline constexpr const char *takesImagesAttribute = "nadir-takes-images";
inline constexpr const char *writtenImageAttribute = "nadir-written-image";
inline constexpr const char *samplerAttribute = "nadir-sampler";

/// The types that no device has, such as that of a multisampled image, stay as they are.
void replaceImageTypes(llvm::Module &module);

/// Empty unless the parameter was an image, sampled or not.
std::optional<ze_image_type_t> imageTypeOf(const llvm::Argument &parameter);

inline bool hasAttribute(const llvm::Argument &parameter, llvm::StringRef attribute) {
    return parameter.getParent()->getAttributes().hasParamAttr(parameter.getArgNo(), attribute);
}

} // namespace nadir::compiler
