// Addressing and filtering follow the chapter "Image Addressing and Filtering" of OpenCL's specification.

#include "compiler/helper/lowering/software_images.h"

#include "compiler/helper/lowering/builtins.h"

#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// Every size of texel, the usual ones first.
constexpr std::array<unsigned, 8> texelSizes{4, 16, 8, 1, 2, 12, 6, 3};

/// The texels that a sample takes along one axis. A nearest one takes only the first.
struct SampledAxis {
    /// Two of each. An index lies inside the image even where its texel does not.
    Numbers indices, areInside, weights;
};

class ImageEmulator {
public:
    ImageEmulator(IRBuilder<> &b, const ImageCall &call, const TexelLayout *known, TexelLoader loader)
        : b_(b), call_(call), codec_(b, call.image, known), isKnown_(known != nullptr), loader_(loader) {}

    Value *emit() {
        if (call_.primitive == Primitive::QueryImage)
            return fact(static_cast<unsigned>(call_.fact)).value();
        // A coordinate that is poison must stay inside the image too.
        for (unsigned axis = 0; axis < call_.dimensions() + (call_.isArray() ? 1 : 0); ++axis)
            at_.emplace_back(b_, b_.CreateFreeze(b_.CreateExtractElement(call_.at, axis)));
        if (call_.primitive == Primitive::WriteImage) {
            write();
            return call_.image;
        }
        return vectorOf(b_, call_.primitive == Primitive::ReadImage ? read() : sample());
    }

private:
    Number integer(uint32_t value) const { return {b_, b_.getInt32(value)}; }
    Number truth(bool value) const { return {b_, b_.getInt1(value)}; }
    Number fact(unsigned index) const {
        return codec_.field(b_.getInt32Ty(), offsetof(ImageDescriptor, facts) + index * sizeof(uint32_t));
    }
    Number sizeOf(unsigned axis) const { return fact(axis); }
    Number isCompact() const { return codec_.layoutByte(offsetof(TexelLayout, isCompact)).is(1); }
    /// Whole coordinates are often those of neighbouring work-items. Others never show that to the
    /// vectorizer.
    bool isScattered() const { return call_.at->getType()->isFPOrFPVectorTy(); }

    Number samplerHas(const backend::Sampler &state, uint32_t field) const {
        return (Number(b_, call_.sampler) & field).is(state.bits() & field);
    }
    Number modeIs(ze_sampler_address_mode_t mode) const { return samplerHas({.addressMode = mode}, 0xe); }
    Number isNormalized() const { return samplerHas({.isNormalized = true}, 1); }
    Number isLinear() const {
        return call_.isFloat && isScattered()
                   ? samplerHas({.filterMode = ZE_SAMPLER_FILTER_MODE_LINEAR}, 0x20)
                   : truth(false);
    }

    /// From the first texel. A gather takes twice as many offsets of 32 bits at a time.
    Number offsetOf(const Numbers &point, unsigned bytes) const {
        Type *type =
            isKnown_ && cast<ConstantInt>(isCompact().value())->isOne() ? b_.getInt32Ty() : b_.getInt64Ty();
        Number offset = point[0].cast(Instruction::ZExt, type) * bytes;
        for (unsigned axis = 1; axis < point.size(); ++axis)
            offset = offset + point[axis].cast(Instruction::ZExt, type) *
                                  codec_.field(type, axis == 1 ? offsetof(ImageDescriptor, rowPitch)
                                                               : offsetof(ImageDescriptor, slicePitch));
        return offset;
    }

    Value *addressAt(Number offset) const {
        return b_.CreatePtrAdd(
            codec_.field(b_.getPtrTy(GlobalSpace), offsetof(ImageDescriptor, data)).value(),
            b_.CreateSExt(offset.value(), b_.getInt64Ty()));
    }

    Numbers bySize(function_ref<Numbers(unsigned)> access, ArrayRef<unsigned> sizes = texelSizes) const {
        if (sizes.size() == 1)
            return access(sizes[0]);
        return choose(
            b_, codec_.layoutByte(offsetof(TexelLayout, bytes)).is(sizes[0]),
            [&] { return access(sizes[0]); }, [&] { return bySize(access, sizes.drop_front()); });
    }

    /// A texel is accessed in pieces of this many bytes. A gather's time goes by its number of elements.
    unsigned pieceBytesFor(unsigned bytes) const { return std::min(bytes & -bytes, isScattered() ? 8U : 4U); }

    Type *piecesOf(unsigned bytes) const {
        const unsigned each = pieceBytesFor(bytes);
        Type *piece = b_.getIntNTy(8 * each);
        return bytes == each ? piece : FixedVectorType::get(piece, bytes / each);
    }

    /// x86 takes any address, and a GPU's images in plain memory have their pieces aligned.
    Align alignmentFor(unsigned bytes) const { return Align(std::min(bytes & -bytes, 4U)); }

    Numbers loadPieces(Number offset, unsigned bytes) const {
        const Numbers pieces =
            elementsOf(b_, b_.CreateAlignedLoad(piecesOf(bytes), addressAt(offset), alignmentFor(bytes)));
        const unsigned each = pieceBytesFor(bytes);
        Numbers raw(4, integer(0));
        for (unsigned byte = 0; byte < bytes; byte += std::min(each, 4U)) {
            const Number part(
                b_, b_.CreateZExtOrTrunc((pieces[byte / each] >> byte % each * 8).value(), b_.getInt32Ty()));
            raw[byte / 4] = raw[byte / 4] | part << byte % 4 * 8;
        }
        return raw;
    }

    /// Nothing narrower than a word can be gathered. The aligned word around a texel lies in its page, and
    /// the rest of that word is dropped.
    Numbers loadFromWord(Number offset) const {
        const Number word(b_, b_.CreateLoad(b_.getInt32Ty(), addressAt(offset & -4)));
        return {word >> ((offset.cast(Instruction::Trunc, b_.getInt32Ty()) & 3) << 3), integer(0), integer(0),
                integer(0)};
    }

    Numbers loadBytes(Number offset, unsigned bytes) const {
        return choose(
            b_, bytes <= 2 && isScattered() ? isCompact() : truth(false),
            [&] { return loadFromWord(offset); }, [&] { return loadPieces(offset, bytes); });
    }

    Numbers loadYuv(const Numbers &point) const {
        const Number x = point[0] * codec_.layoutByte(offsetof(TexelLayout, bytes));
        const Number pairX = (point[0] & -2) * codec_.layoutByte(offsetof(TexelLayout, bytes));
        const Number luma = offsetOf({x, point[1]}, 1);
        const Number chroma =
            offsetOf({pairX, point[1] >> codec_.layoutByte(offsetof(TexelLayout, halvesHeight))}, 1);
        const auto samplesOf = [&](unsigned bytes) {
            Numbers raw(4, integer(0));
            for (unsigned c = 0; c < 3; ++c) {
                const Number first = codec_.field(
                    luma.value()->getType(), offsetof(ImageDescriptor, yuvOffsets) + c * sizeof(uint64_t));
                raw[c] = loadBytes(first + (c == 1 ? luma : chroma), bytes)[0];
            }
            return raw;
        };
        return choose(
            b_, codec_.layoutByte(offsetof(TexelLayout, bits)).is(8), [&] { return samplesOf(1); },
            [&] { return samplesOf(2); });
    }

    Numbers load(const Numbers &point) const {
        if (loader_)
            return loader_(point);
        const bool mayBeYuv = call_.isFloat && call_.type == ZE_IMAGE_TYPE_2D;
        return choose(
            b_, mayBeYuv ? codec_.layoutByte(offsetof(TexelLayout, isYuv)).is(1) : truth(false),
            [&] { return loadYuv(point); },
            [&] { return bySize([&](unsigned bytes) { return loadBytes(offsetOf(point, bytes), bytes); }); });
    }

    void store(const Numbers &point, const Numbers &raw) const {
        bySize([&](unsigned bytes) {
            Type *type = piecesOf(bytes);
            Value *pieces = buildElements(b_, type, [&](unsigned piece) {
                const unsigned byte = piece * pieceBytesFor(bytes);
                return b_.CreateTrunc((raw[byte / 4] >> byte % 4 * 8).value(), type->getScalarType());
            });
            b_.CreateAlignedStore(pieces, addressAt(offsetOf(point, bytes)), alignmentFor(bytes));
            return Numbers{};
        });
    }

    Numbers read() const {
        Numbers point;
        for (const auto [axis, index] : enumerate(at_))
            point.push_back(index.call(Intrinsic::umin, {sizeOf(axis) - 1}));
        return codec_.decode(call_.isFloat, load(point));
    }

    void write() const {
        Number isInside = truth(true);
        for (const auto [axis, index] : enumerate(at_))
            isInside = isInside & index.isBelow(sizeOf(axis));
        const auto put = [&] {
            store(at_, codec_.encode(call_.isFloat, elementsOf(b_, call_.words)));
            return Numbers{};
        };
        choose(b_, isInside, put, [] { return Numbers{}; });
    }

    /// In texels, and within one period if the sampler repeats or mirrors.
    Number positionOn(unsigned axis) const {
        const Number size = sizeOf(axis).toFloat();
        const Number given = at_[axis];
        const auto wrap = [&]() -> Numbers {
            const Number period = isNormalized().pick(size.like(1), size);
            const Number periods = given / period;
            const Number repeated = given - periods.call(Intrinsic::floor) * period;
            const Number mirrored = given - (periods * 0.5).call(Intrinsic::rint) * (period * 2);
            return {modeIs(ZE_SAMPLER_ADDRESS_MODE_REPEAT).pick(repeated, mirrored.call(Intrinsic::fabs))};
        };
        const Number wrapped =
            choose(b_, modeIs(ZE_SAMPLER_ADDRESS_MODE_REPEAT) | modeIs(ZE_SAMPLER_ADDRESS_MODE_MIRROR), wrap,
                   [&] { return Numbers{given}; })[0];
        return isNormalized().pick(wrapped * size, wrapped);
    }

    SampledAxis sampleAxis(unsigned axis) const {
        const Number size = sizeOf(axis);
        SampledAxis taken;
        Number first = at_[axis];
        if (isScattered()) {
            const Number position = positionOn(axis);
            const Number start = isLinear().pick(position - 0.5, position).clamp(-2, size.toFloat());
            const Number whole = start.call(Intrinsic::floor);
            const Number fraction = isLinear().pick(start - whole, 0);
            taken.weights = {fraction.like(1) - fraction, fraction};
            first = whole.toInt();
        }
        for (Number index : {first, first + 1}) {
            const Number repeated = (index < 0).pick(index + size, (index < size).pick(index, index - size));
            index = modeIs(ZE_SAMPLER_ADDRESS_MODE_REPEAT).pick(repeated, index);
            taken.indices.push_back(index.clamp(0, size - 1));
            taken.areInside.push_back(index.isBelow(size));
        }
        return taken;
    }

    /// `corner` has a bit for each axis, which chooses between its two texels.
    Numbers loadCorner(ArrayRef<SampledAxis> axes, Number corner) const {
        Numbers point;
        Number isInside = truth(true);
        for (const auto [axis, taken] : enumerate(axes)) {
            const Number isFirst = (corner & 1U << axis).is(0);
            point.push_back(isFirst.pick(taken.indices[0], taken.indices[1]));
            isInside = isInside & isFirst.pick(taken.areInside[0], taken.areInside[1]);
        }
        if (call_.isArray()) {
            const Number layers = sizeOf(axes.size());
            const Number layer = isScattered()
                                     ? at_.back().clamp(0, layers.toFloat()).call(Intrinsic::rint).toInt()
                                     : at_.back();
            point.push_back(layer.clamp(0, layers - 1));
        }
        Numbers raw = load(point);
        for (Number &word : raw)
            word = modeIs(ZE_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER).pick(isInside.pick(word, 0), word);
        return raw;
    }

    Numbers addCorner(Numbers sums, ArrayRef<SampledAxis> axes, Number corner) const {
        Number weight = sums[0].like(1);
        for (const auto [axis, taken] : enumerate(axes))
            weight = weight * (corner & 1U << axis).is(0).pick(taken.weights[0], taken.weights[1]);
        const Numbers channels = codec_.unpackFloats(loadCorner(axes, corner));
        for (const auto [sum, channel] : zip_equal(sums, channels))
            sum = weight.call(Intrinsic::fmuladd, {channel, sum});
        return sums;
    }

    /// General code for one texel is long, so it goes round the corners in a loop.
    Numbers addCornersInLoop(const Numbers &zeros, ArrayRef<SampledAxis> axes, Number corners) const {
        Instruction *next = &*b_.GetInsertPoint();
        BasicBlock *before = next->getParent();
        const auto [body, corner] = SplitBlockAndInsertSimpleForLoop(corners.value(), next);
        BasicBlock *top = body->getParent();
        Numbers carried;
        b_.SetInsertPoint(top, top->begin());
        for (const Number &zero : zeros)
            carried.emplace_back(b_, b_.CreatePHI(zero.value()->getType(), 2));
        b_.SetInsertPoint(body);
        Numbers sums = addCorner(carried, axes, {b_, corner});
        for (unsigned c = 0; c < sums.size(); ++c) {
            cast<PHINode>(carried[c].value())->addIncoming(zeros[c].value(), before);
            cast<PHINode>(carried[c].value())->addIncoming(sums[c].value(), body->getParent());
        }
        b_.SetInsertPoint(next);
        return sums;
    }

    Numbers sample() const {
        SmallVector<SampledAxis, 3> axes;
        for (unsigned axis = 0; axis < call_.dimensions(); ++axis)
            axes.push_back(sampleAxis(axis));
        const Number corners = isLinear().pick(integer(1U << axes.size()), 1);
        const auto *count = dyn_cast<ConstantInt>(corners.value());
        if (count != nullptr && count->isOne())
            return codec_.decode(call_.isFloat, loadCorner(axes, integer(0)));
        // Adding to -0 changes no value, nor the sign of a zero.
        Numbers sums(4, at_[0].like(-0.0));
        if (count == nullptr || !isKnown_)
            return codec_.finishFloats(addCornersInLoop(sums, axes, corners));
        for (uint32_t corner = 0; corner < count->getZExtValue(); ++corner)
            sums = addCorner(sums, axes, integer(corner));
        return codec_.finishFloats(sums);
    }

    IRBuilder<> &b_;
    const ImageCall &call_;
    const TexelCodec codec_;
    const bool isKnown_;
    const TexelLoader loader_;
    /// As many coordinates as the image has, with the layer.
    Numbers at_;
};

} // namespace

Value *emulateImageCall(IRBuilder<> &builder, const ImageCall &call, const TexelLayout *known,
                        TexelLoader loader) {
    return ImageEmulator(builder, call, known, loader).emit();
}

} // namespace nadir::compiler
