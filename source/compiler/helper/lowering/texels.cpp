#include "compiler/helper/lowering/texels.h"

#include "compiler/helper/program.h"

namespace nadir::compiler {
namespace {

using namespace llvm;

constexpr unsigned alphaChannel = 3;

Numbers forChannels(function_ref<Number(unsigned)> channel) {
    return {channel(0), channel(1), channel(2), channel(3)};
}

Number selectByIndex(ArrayRef<Number> values, Number index) {
    Number chosen = values[0];
    for (unsigned i = 1; i < values.size(); ++i)
        chosen = index.is(i).pick(values[i], chosen);
    return chosen;
}

/// A power of `x`, as a polynomial in 1 - x that gives exactly 1 at 1. The highest coefficient comes first.
Number powerNearOne(Number x, std::initializer_list<double> coefficients) {
    const Number distance = x.like(1) - x;
    Number sum = x.like(0);
    for (const double coefficient : coefficients)
        sum = sum.call(Intrinsic::fmuladd, {distance, coefficient});
    return sum.call(Intrinsic::fmuladd, {distance, 1});
}

/// Of a stored value from 0 to 255. Polynomials stay in the lanes, where a table would take a gather.
Number linearFromSrgb(Number stored) {
    const Number base = stored.like(1) - (stored.like(255) - stored) * (1 / (255 * 1.055));
    // The exponent is 0.8, from 0.3 to 1, and the relative error is below 1e-5.
    const Number power =
        powerNearOne(base.call(Intrinsic::sqrt), {-0.103082974, 0.146157141, -0.11196237, 0.0148094595,
                                                  -0.0371134548, -0.0796550025, -0.800006575});
    return (stored > 0.04045 * 255).pick(base * base * power, stored * (1 / (255 * 12.92)));
}

/// From 0 to 1, both.
Number srgbFromLinear(Number linear) {
    // The exponent is 5/3, from 0.236 to 1, and the relative error is below 1e-5.
    const Number power = powerNearOne(
        linear.call(Intrinsic::sqrt).call(Intrinsic::sqrt),
        {0.0527924023, -0.0802223031, 0.07068264, -0.00089323212, 0.0654272393, 0.555283101, -1.666661});
    return (linear > 0.0031308).pick(power * 1.055 - 0.055, linear * 12.92);
}

/// The floats of 11 and 10 bits are halves without the sign and the lowest bits. This many of those.
Number bitsCutFromHalf(Number bits) {
    return bits.is(16).pick(bits.like(0), (bits.like(15) - bits) & 15);
}

constexpr unsigned halfInfinity = 0x7c00;
constexpr unsigned halfFraction = 0x3ff;
/// A float's fraction has this many more bits than a half's.
constexpr unsigned furtherFractionBits = 13;

// A NaN of 11 or 10 bits keeps its fraction on the way through a kernel. A conversion would make it quiet.

Number widenShortFloat(IRBuilder<> &b, Number stored, Number bits) {
    const Number half = stored << bitsCutFromHalf(bits);
    const Number value = half.cast(Instruction::Trunc, b.getInt16Ty())
                             .cast(Instruction::BitCast, b.getHalfTy())
                             .cast(Instruction::FPExt, b.getFloatTy());
    constexpr unsigned floatInfinity = 0x7f800000;
    const Number nan = (half << furtherFractionBits | floatInfinity).asFloat();
    return bits.is(16).pick(value, (half > halfInfinity).pick(nan, value));
}

Number narrowToShortFloat(IRBuilder<> &b, Number value, Number bits) {
    const Number half = value.cast(Instruction::FPTrunc, b.getHalfTy())
                            .cast(Instruction::BitCast, b.getInt16Ty())
                            .cast(Instruction::ZExt, b.getInt32Ty());
    const Number cut = bitsCutFromHalf(bits);
    const Number rounded = (value > 0).pick((half + (half.like(1) << cut >> 1)) >> cut, 0);
    const Number fraction = (value.asInt() >> furtherFractionBits & halfFraction) >> cut;
    const Number nan = half.like(halfInfinity) >> cut | fraction.call(Intrinsic::umax, {1});
    return bits.is(16).pick(half, value.is(value).pick(rounded, nan));
}

} // namespace

Number TexelCodec::field(Type *type, size_t offset) const {
    // Outside all loops and branches, if it can be.
    const IRBuilder<>::InsertPointGuard restore(b_);
    if (auto *parameter = dyn_cast<Argument>(image_); parameter != nullptr && known_ != nullptr)
        b_.SetInsertPointPastAllocas(parameter->getParent());
    Value *descriptor = b_.CreateIntToPtr(image_, b_.getPtrTy(ConstantSpace));
    LoadInst *load = b_.CreateLoad(type, b_.CreateConstGEP1_64(b_.getInt8Ty(), descriptor, offset));
    load->setMetadata(LLVMContext::MD_invariant_load, MDNode::get(b_.getContext(), {}));
    return {b_, load};
}

Number TexelCodec::layoutByte(size_t offset) const {
    if (known_ != nullptr)
        return {b_, b_.getInt32(reinterpret_cast<const uint8_t *>(known_)[offset])};
    // Where the lanes have different images, only whole words can be gathered.
    const Number word = field(b_.getInt32Ty(), offsetof(ImageDescriptor, layout) + offset / 4 * 4);
    return word >> static_cast<unsigned>(offset % 4 * 8) & 0xff;
}

Number TexelCodec::typeIs(ze_image_format_type_t type) const {
    return layoutByte(offsetof(TexelLayout, type)).is(static_cast<unsigned>(type));
}

Number TexelCodec::bitsOf(unsigned channel) const {
    return layoutByte(offsetof(TexelLayout, bits) + channel);
}

Number TexelCodec::shiftOf(unsigned channel) const {
    return layoutByte(offsetof(TexelLayout, shifts) + channel);
}

Number TexelCodec::greatestOf(unsigned channel, Number isSigned) const {
    const Number bits = bitsOf(channel);
    const Number mask = bits.like(-1) >> ((bits.like(32) - bits) & 31);
    return isSigned.pick(mask >> 1, mask);
}

/// No channel lies across two words. One that is absent gives some number, which no swizzle reads.
Number TexelCodec::extract(const Numbers &raw, unsigned channel, Number isSigned) const {
    const Number shift = shiftOf(channel);
    const Number spare = shift.like(32) - bitsOf(channel);
    const Number top = selectByIndex(ArrayRef(raw).take_front(channel + 1), shift >> 5)
                       << ((spare - shift) & 31);
    return isSigned.pick(top.shiftSigned(spare & 31), top >> (spare & 31));
}

Numbers TexelCodec::swizzle(Numbers channels) const {
    static_assert(backend::TexelFormat::zero == 4 && backend::TexelFormat::one == 5);
    channels.append({channels[0].like(0), channels[0].like(1)});
    return forChannels([&](unsigned component) {
        return selectByIndex(channels, layoutByte(offsetof(TexelLayout, reads) + component)).asInt();
    });
}

Numbers TexelCodec::unpackFloats(const Numbers &raw) const {
    const Number isSigned = typeIs(ZE_IMAGE_FORMAT_TYPE_SNORM);
    const Numbers stored = forChannels([&](unsigned c) { return extract(raw, c, isSigned); });
    const auto fromHalves = [&] {
        return forChannels([&](unsigned c) { return widenShortFloat(b_, stored[c], bitsOf(c)); });
    };
    const auto fromFloats = [&] {
        return choose(
            b_, bitsOf(0).is(32),
            [&] { return forChannels([&](unsigned c) { return stored[c].asFloat(); }); }, fromHalves);
    };
    const auto fromFixed = [&] {
        Numbers whole = forChannels([&](unsigned c) {
            // The least signed value means -1, as the next one does.
            const Number least = stored[c].like(0) - greatestOf(c, isSigned);
            return isSigned.pick(stored[c].call(Intrinsic::smax, {least}).toFloat(),
                                 stored[c].cast(Instruction::UIToFP, b_.getFloatTy()));
        });
        const auto fromSrgb = [&] {
            return forChannels(
                [&](unsigned c) { return c == alphaChannel ? whole[c] : linearFromSrgb(whole[c]); });
        };
        return choose(b_, layoutByte(offsetof(TexelLayout, isSrgb)).is(1), fromSrgb, [&] { return whole; });
    };
    return choose(b_, typeIs(ZE_IMAGE_FORMAT_TYPE_FLOAT), fromFloats, fromFixed);
}

Numbers TexelCodec::finishFloats(const Numbers &channels) const {
    return swizzle(forChannels([&](unsigned c) {
        Number isScaled = typeIs(ZE_IMAGE_FORMAT_TYPE_FLOAT);
        if (c != alphaChannel)
            isScaled = isScaled | layoutByte(offsetof(TexelLayout, isSrgb)).is(1);
        const Number one = channels[c].like(1);
        const Number greatest =
            greatestOf(c, typeIs(ZE_IMAGE_FORMAT_TYPE_SNORM)).cast(Instruction::UIToFP, b_.getFloatTy());
        // For each width of channel, the greatest value times its rounded reciprocal is exactly 1.
        return isScaled.pick(channels[c], channels[c] * (one / greatest));
    }));
}

Numbers TexelCodec::decode(bool isFloat, const Numbers &raw) const {
    if (isFloat)
        return finishFloats(unpackFloats(raw));
    return swizzle(
        forChannels([&](unsigned c) { return extract(raw, c, typeIs(ZE_IMAGE_FORMAT_TYPE_SINT)); }));
}

Numbers TexelCodec::encodeFloats(const Numbers &values) const {
    const auto toHalves = [&] {
        return forChannels([&](unsigned c) { return narrowToShortFloat(b_, values[c], bitsOf(c)); });
    };
    const auto toFloats = [&] {
        return choose(
            b_, bitsOf(0).is(32), [&] { return forChannels([&](unsigned c) { return values[c].asInt(); }); },
            toHalves);
    };
    const auto toFixed = [&] {
        const Number isSigned = typeIs(ZE_IMAGE_FORMAT_TYPE_SNORM);
        Numbers linear = forChannels([&](unsigned c) {
            return isSigned.pick(values[c].is(values[c]).pick(values[c].clamp(-1, 1), 0),
                                 values[c].clamp(0, 1));
        });
        const auto toSrgb = [&] {
            return forChannels(
                [&](unsigned c) { return c == alphaChannel ? linear[c] : srgbFromLinear(linear[c]); });
        };
        const Numbers curved =
            choose(b_, layoutByte(offsetof(TexelLayout, isSrgb)).is(1), toSrgb, [&] { return linear; });
        return forChannels([&](unsigned c) {
            const Number greatest = greatestOf(c, isSigned);
            const Number whole =
                (curved[c] * greatest.cast(Instruction::UIToFP, b_.getFloatTy())).call(Intrinsic::rint);
            // As a float, the greatest value of 32 bits is rounded up, out of the range.
            const Number wide =
                (curved[c] < 1)
                    .pick(isSigned.pick(whole.toInt(), whole.cast(Instruction::FPToUI, b_.getInt32Ty())),
                          greatest);
            return bitsOf(0).is(32).pick(wide, whole.toInt());
        });
    };
    return choose(b_, typeIs(ZE_IMAGE_FORMAT_TYPE_FLOAT), toFloats, toFixed);
}

Numbers TexelCodec::encode(bool isFloat, const Numbers &words) const {
    const Numbers given = forChannels(
        [&](unsigned c) { return selectByIndex(words, layoutByte(offsetof(TexelLayout, writes) + c)); });
    const auto saturate = [&](unsigned c) {
        const Number isSigned = typeIs(ZE_IMAGE_FORMAT_TYPE_SINT);
        const Number greatest = greatestOf(c, isSigned);
        return isSigned.pick(given[c].clamp(greatest.like(-1) - greatest, greatest),
                             given[c].call(Intrinsic::umin, {greatest}));
    };
    const Numbers stored = isFloat ? encodeFloats(forChannels([&](unsigned c) { return given[c].asFloat(); }))
                                   : forChannels(saturate);
    Numbers raw(4, words[0].like(0));
    for (unsigned c = 0; c < 4; ++c) {
        const Number shift = shiftOf(c);
        const Number placed =
            (bitsOf(c) > 0).pick((stored[c] & greatestOf(c, {b_, b_.getFalse()})) << (shift & 31), 0);
        for (unsigned word = 0; word <= c; ++word)
            raw[word] = raw[word] | (shift >> 5).is(word).pick(placed, 0);
    }
    return raw;
}

} // namespace nadir::compiler
