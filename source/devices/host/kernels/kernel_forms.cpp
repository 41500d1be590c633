#include "devices/host/kernels/kernel_forms.h"

#include "base/log.h"
#include "base/text.h"
#include "devices/host/image.h"

#include <algorithm>
#include <cstring>

namespace nadir::host {

using compiler::HostShape;

KernelForm::KernelForm(const HostShape &shape, compiler::HostCode compiled, CodeMap &map,
                       const LoadedImage::Resolve &resolve)
    : shape(shape),
      code(std::move(compiled)),
      image(code.image, resolve),
      mapped(map.add(image.start(), code.image.executableBytes)) {}

HostShape KernelForms::shapeFor(const backend::Launch &launch) const {
    const bool hasWholeRows = launch.groupSize[0] % info_.subGroupSize == 0;
    HostShape general{hasWholeRows ? HostShape::Kind::Rows : HostShape::Kind::Any};
    HostShape special = exactShapeFor(launch).value_or(general);
    if (!kernel_.imageOffsets.empty())
        special.images = imageArgumentsOf(launch);
    const size_t most = kernel_.imageOffsets.empty() ? mostExactForms : mostImageForms;
    return plainCount_ < most || find(special) != nullptr ? std::move(special) : std::move(general);
}

std::vector<compiler::HostImageArgument> KernelForms::imageArgumentsOf(const backend::Launch &launch) const {
    // The general code runs a small launch in far less time than its own would take to compile.
    constexpr uint64_t leastItems = 1024;
    const uint64_t items = std::min(launch.groups(), leastItems) * backend::countGroups(launch.groupSize);
    if (items < leastItems && !launch.isIndirect())
        return {};
    const auto wordAt = [&](uint32_t offset) {
        uint64_t word = 0;
        std::memcpy(&word, &launch.arguments[offset], sizeof word);
        return word;
    };
    std::vector<compiler::HostImageArgument> arguments;
    for (const uint32_t offset : kernel_.imageOffsets)
        if (const auto image = findImage(wordAt(offset)))
            arguments.push_back(
                {offset, image->facts[static_cast<size_t>(compiler::ImageFact::Sampler)], image->layout});
    for (const backend::Parameter &parameter : info_.parameters)
        if (parameter.kind == backend::Parameter::Kind::Sampler)
            arguments.push_back({parameter.offset, static_cast<uint32_t>(wordAt(parameter.offset))});
    return arguments;
}

std::optional<HostShape> KernelForms::exactShapeFor(const backend::Launch &launch) const {
    const auto itemsIn = [&](size_t dimension) {
        return uint64_t{launch.groupSize[dimension]} * launch.groupCount[dimension];
    };
    for (size_t dimension = 0; dimension < 3; ++dimension)
        if (launch.globalOffset[dimension] != 0 || itemsIn(dimension) == 0 ||
            itemsIn(dimension) > HostShape::mostItems)
            return std::nullopt;
    // A few small groups may be meant as threads, and are better spread over the cores than over lanes.
    constexpr uint64_t leastMergedItems = 1024;
    const bool mayMerge =
        kernel_.mayMerge && launch.groupCount[0] > 1 && itemsIn(0) >= info_.subGroupSize &&
        std::min(itemsIn(0) * itemsIn(1), leastMergedItems) * itemsIn(2) >= leastMergedItems;
    HostShape exact{HostShape::Kind::Exact, launch.groupSize};
    if (mayMerge && kernel_.mergesAnySize)
        exact = {HostShape::Kind::Merged};
    else if (mayMerge && HostShape::mayGainByMerging(launch.groupSize))
        exact.kind = HostShape::Kind::Merged;
    return exact;
}

void KernelForms::warnOfUncheckedMemory(const backend::Launch &launch) {
    if (launch.localBytes >= compiler::hostShadowedLocalBytes && !hasWarned_.exchange(true))
        log(LogLevel::Warning,
            text("the local memory of {} is not checked: it has {} bytes with its red zones, and the "
                 "sanitizer's shadow is for fewer than {}",
                 quote(info_.name), launch.localBytes, compiler::hostShadowedLocalBytes));
}

const KernelForm *KernelForms::find(const HostShape &shape) const {
    for (const auto &form : forms())
        if (form->shape == shape)
            return form.get();
    return nullptr;
}

const KernelForm &KernelForms::add(std::unique_ptr<KernelForm> form) {
    const KernelForm &added = *(forms_.at(count_) = std::move(form));
    ++count_;
    plainCount_ += added.shape.tuning ? 0 : 1;
    return added;
}

uint32_t KernelForms::spillBytes() const {
    uint32_t most = 0;
    for (const auto &form : forms())
        most =
            std::max(most, (form->code.spillBytes + form->code.layout.lanes - 1) / form->code.layout.lanes);
    return most;
}

std::optional<backend::CodeLocation> KernelForms::locate(uint64_t address) const {
    // Offsets count through the forms, as if those lay one after another.
    uint64_t earlierBytes = 0;
    for (const auto &form : forms()) {
        const compiler::HostCode &code = form->code;
        const uint64_t offset = address - form->image.start();
        if (offset - code.entry >= code.codeBytes) {
            earlierBytes += code.codeBytes;
            continue;
        }
        backend::CodeLocation location{info_.name.c_str(), earlierBytes + offset - code.entry};
        const auto next = std::ranges::upper_bound(code.image.lines, offset, {}, &compiler::HostLine::offset);
        if (next != code.image.lines.begin()) {
            location.file = code.image.files[next[-1].file].c_str();
            location.line = next[-1].line;
        }
        return location;
    }
    return std::nullopt;
}

} // namespace nadir::host
