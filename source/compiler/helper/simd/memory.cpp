// Loads and stores whose lanes differ.
//
// An inactive lane's address may be anything, so no form here lets such a lane touch memory, with one
// exception that isOwn() explains. Each form says why it is sound.

#include "compiler/helper/simd/butterfly.h"
#include "compiler/helper/simd/strides.h"
#include "compiler/helper/simd/transpose.h"
#include "compiler/helper/simd/widen.h"

#include <llvm/Analysis/VectorUtils.h>

#include <bit>

namespace nadir::compiler {
namespace {

using namespace llvm;

/// A plain load or store of a scalar or a vector.
class Access {
public:
    Access(Lanes &lanes, Instruction &instruction)
        : lanes_(lanes),
          b_(lanes.builder()),
          instruction_(instruction),
          pointer_(getLoadStorePointerOperand(&instruction)),
          element_(getLoadStoreType(&instruction)->getScalarType()),
          elementBytes_(lanes.layout().getTypeAllocSize(element_)),
          elements_(static_cast<unsigned>(leavesOf(getLoadStoreType(&instruction), lanes.layout()).size())),
          alignment_(commonAlignment(getLoadStoreAlignment(&instruction), elementBytes_)) {}

    /// Whether vector instructions can do it at all.
    bool isRegular() const {
        return !instruction_.isAtomic() && !instruction_.isVolatile() &&
               VectorType::isValidElementType(element_) &&
               lanes_.layout().getTypeSizeInBits(element_) == 8 * elementBytes_;
    }

    Leaves load() {
        const auto gather = [&]() -> Leaves {
            const bool canGather = hasMaskedForm() && elementBytes_ >= 4;
            if (!isBlock() && !isOnePlace() &&
                (!canGather || lanes_.target().avoidsGathers || isTransposable()) && lanes_.mayUnrollAccess())
                return loadEachLane(addressOfEachLane());
            // LLVM would expand a gather that the CPU lacks into a branch for each lane.
            if (!canGather && !(lanes_.maskIsFull() && !isBlock() && !isOnePlace()))
                return lanes_.inEachLane(instruction_);
            Leaves result;
            for (unsigned i = 0; i < elements_; ++i)
                result.push_back(b_.CreateMaskedGather(lanes_.vectorOf(element_), addresses(i), alignment_,
                                                       lanes_.mask()));
            return result;
        };
        if (isOnePlace())
            return lanes_.choose(guard(), [&] { return loadOnePlace(); }, gather);
        if (isBlock())
            return lanes_.choose(mayAccessBlock(), [&] { return loadBlock(); }, gather);
        const auto strided =
            elements_ <= widestPitch || isTransposable() ? findStride(lanes_, pointer_) : std::nullopt;
        if (!strided || !lanes_.mayUnrollAccess())
            return gather();
        prefetchRows(*strided);
        // These addresses are for sub-groups in which every lane is active.
        return lanes_.choose(
            b_.CreateAnd(lanes_.allActive(), strided->guard),
            [&] { return loadEachLane(addressOfEachLane(*strided)); }, gather);
    }

    Leaves store() {
        const Leaves values = lanes_.leaves(cast<StoreInst>(instruction_).getValueOperand());
        // A masked store is slow without mask registers, so there gaps are not worth a block.
        const bool block = isBlock() && (pitch() == elements_ || lanes_.target().maskRegisters || isOwn());
        const auto scatter = [&]() -> Leaves {
            if (!block && lanes_.target().avoidsGathers && lanes_.mayUnrollAccess()) {
                // An inactive lane repeats the last active one's store, which comes out on top either way.
                const auto filled = map_range(values, [&](Value *value) { return fillInactive(value); });
                return storeEachLane(addressOfEachLane(), to_vector(filled));
            }
            if (!(lanes_.target().maskRegisters && elementBytes_ >= 4) && !(lanes_.maskIsFull() && !block))
                return lanes_.inEachLane(instruction_);
            // Lanes are stored in order, so where they collide the last one's value is whole.
            for (unsigned i = 0; i < elements_; ++i)
                b_.CreateMaskedScatter(values[i], addresses(i), alignment_, lanes_.mask());
            return {};
        };
        if (block)
            return lanes_.choose(mayAccessBlock(), [&] { return storeBlock(values); }, scatter);
        const auto strided =
            elements_ <= widestPitch || storesRows() ? findStride(lanes_, pointer_) : std::nullopt;
        if (!(strided || (storesRows() && !lanes_.target().avoidsGathers)) || !lanes_.mayUnrollAccess())
            return scatter();
        const auto storeAll = [&] {
            return storeEachLane(strided ? addressOfEachLane(*strided) : addressOfEachLane(true), values);
        };
        return lanes_.choose(b_.CreateAnd(lanes_.allActive(), strided ? strided->guard : b_.getTrue()),
                             storeAll, scatter);
    }

private:
    /// Beyond this many elements from one lane to the next, a gather beats loads and shuffles.
    static constexpr int64_t widestPitch = 4;
    static constexpr uint64_t lineBytes = 64;

    Shape shape() const { return lanes_.shape(pointer_); }
    bool isOnePlace() const { return shape().isLinear() && shape().stride == 0; }

    /// Elements from one lane's address to the next's.
    unsigned pitch() const {
        return static_cast<unsigned>(static_cast<uint64_t>(shape().stride) / elementBytes_);
    }

    /// Whether the lanes' elements lie close together, in order.
    bool isBlock() const {
        const auto bytes = static_cast<int64_t>(elementBytes_);
        return shape().isLinear() && shape().stride % bytes == 0 && shape().stride >= bytes * elements_ &&
               shape().stride <= bytes * std::max<int64_t>(widestPitch, std::bit_ceil(elements_));
    }

    bool hasMaskedForm() const {
        const unsigned narrowest = lanes_.target().maskedElementBytes;
        return narrowest != 0 && elementBytes_ >= narrowest && elementBytes_ <= 8;
    }

    /// Whether the lanes that are not active may read their elements too, and write them back. Some lane is
    /// active and points into the space, so a block no longer than the padding stays within the space's
    /// object. No other thread can write there between the read and the write, and LLVM takes all of it for
    /// one object, so it moves none of this thread's accesses there.
    bool isOwn() const {
        return pointer_->getType()->getPointerAddressSpace() == lanes_.target().ownSpace &&
               static_cast<uint64_t>(shape().stride) * lanes_.count() <= lanes_.target().ownPaddingBytes;
    }

    Value *guard() const { return lanes_.guard(pointer_); }

    /// Where the CPU has no masks for the element, a block is accessed whole, so every lane must be active.
    Value *mayAccessBlock() const {
        return hasMaskedForm() || lanes_.maskIsFull() || isOwn() ? guard()
                                                                 : b_.CreateAnd(lanes_.allActive(), guard());
    }

    Value *addresses(unsigned element) const {
        Value *first = lanes_.vector(pointer_);
        return element == 0 ? first : b_.CreateConstGEP1_32(element_, first, element);
    }

    /// `mask` spread over a block. A gap is never written. It is read only between two lanes that both read,
    /// and is far smaller than a page, so it cannot fault.
    Value *blockMask(Value *mask, bool withGaps) const {
        const unsigned length = lanes_.count() * pitch();
        SmallVector<int> sources;
        for (unsigned i = 0; i < length; ++i) {
            const bool used = i % pitch() < elements_ || (withGaps && i < length - pitch());
            sources.push_back(static_cast<int>(used ? i / pitch() : lanes_.count()));
        }
        return b_.CreateShuffleVector(mask, Constant::getNullValue(mask->getType()), sources);
    }

    Value *fullMask() const { return Constant::getAllOnesValue(lanes_.mask()->getType()); }

    /// Under the guard all lanes have one address, and one of them is active.
    Leaves loadOnePlace() const {
        Leaves result;
        for (unsigned i = 0; i < elements_; ++i) {
            Value *address = b_.CreateConstGEP1_32(element_, lanes_.base(pointer_), i);
            result.push_back(
                b_.CreateVectorSplat(lanes_.count(), b_.CreateAlignedLoad(element_, address, alignment_)));
        }
        return result;
    }

    /// Lanes that each walk along a short row read memory in an order that the CPU does not foresee. So
    /// whenever the first starts a cache line, this fetches the rows of a later sub-group.
    void prefetchRows(const Strided &place) const {
        constexpr int64_t longestRow = 128;
        if (!shape().isLinear() || shape().stride <= 0 || shape().stride > longestRow ||
            lanes_.divergence().loops().getLoopFor(instruction_.getParent()) == nullptr)
            return;
        const uint64_t span = static_cast<uint64_t>(shape().stride) * lanes_.count();
        // The base may be poison where its guard fails.
        Value *offset =
            b_.CreateAnd(b_.CreateFreeze(b_.CreatePtrToInt(place.base, b_.getInt64Ty())), lineBytes - 1);
        const auto fetch = [&] {
            prefetch(b_.getInt64(2 * span));
            return Leaves{};
        };
        lanes_.choose(b_.CreateICmpUGE(offset, b_.getInt64(elementBytes_)), [] { return Leaves{}; }, fetch);
    }

    using Addresses = SmallVector<Value *, 16>;

    Addresses addressOfEachLane(const Strided &place) const {
        Addresses result;
        for (uint64_t lane = 0; lane < lanes_.count(); ++lane)
            result.push_back(b_.CreatePtrAdd(place.base, b_.CreateMul(place.stride, b_.getInt64(lane))));
        return result;
    }

    /// Gives the inactive lanes what the last active one has.
    Value *fillInactive(Value *vector, bool areAllActive = false) const {
        if (areAllActive || lanes_.maskIsFull())
            return vector;
        Value *after = b_.CreateBinaryIntrinsic(Intrinsic::ctlz, lanes_.bitsOf(lanes_.mask()), b_.getTrue());
        Value *last = b_.CreateExtractElement(vector, b_.CreateXor(after, lanes_.count() - 1));
        return b_.CreateSelect(lanes_.mask(), vector, b_.CreateVectorSplat(lanes_.count(), last));
    }

    /// Scalar loads are cheaper than the extractions that LLVM would make of them after a plain store.
    SmallVector<Value *, 16> takeApart(Value *vector) const {
        Type *type = vector->getType()->getScalarType();
        AllocaInst *slot = lanes_.slotFor(type, 0);
        b_.CreateStore(vector, slot, true);
        SmallVector<Value *, 16> scalars;
        for (unsigned lane = 0; lane < lanes_.count(); ++lane)
            scalars.push_back(b_.CreateLoad(type, b_.CreateConstGEP1_32(type, slot, lane)));
        return scalars;
    }

    /// An inactive lane gets the address of the last active one, and so touches only what that does.
    Addresses addressOfEachLane(bool areAllActive = false) const {
        // An index is half as long as an address.
        auto *element = dyn_cast<GetElementPtrInst>(pointer_);
        const auto differs = [&](const Value *operand) { return !lanes_.shape(operand).isUniform(); };
        const Use *index = element != nullptr && count_if(element->operands(), differs) == 1
                               ? find_if(element->operands(), differs)
                               : nullptr;
        Value *source = index != nullptr ? index->get() : pointer_;
        auto *extension =
            isa<ZExtInst, SExtInst>(source) && cast<CastInst>(source)->getSrcTy()->isIntegerTy(32)
                ? cast<CastInst>(source)
                : nullptr;
        if (index != nullptr && !source->getType()->isPointerTy() && !source->getType()->isIntegerTy(64)) {
            index = nullptr;
            source = pointer_;
        }
        Value *vector = lanes_.vector(extension != nullptr ? extension->getOperand(0) : source);
        Addresses result;
        for (Value *value : takeApart(fillInactive(vector, areAllActive))) {
            if (extension != nullptr)
                value = b_.CreateCast(extension->getOpcode(), value, extension->getType());
            if (index != nullptr) {
                SmallVector<Value *> operands;
                for (const Use &operand : element->operands())
                    operands.push_back(&operand == index ? value : lanes_.base(operand));
                value = b_.CreateGEP(element->getSourceElementType(), operands[0],
                                     ArrayRef(operands).drop_front());
            }
            result.push_back(value);
        }
        return result;
    }

    /// How many elements a lane moves with one instruction, if they are then transposed.
    unsigned elementsInRow() const { return static_cast<unsigned>(transposedBytes / elementBytes_); }

    bool isTransposable() const {
        return elements_ > 1 && elementBytes_ >= 4 && elementBytes_ <= 8 && elementsInRow() <= lanes_.count();
    }

    /// With the addresses in scalar registers, a load for each lane takes a third of a gather's time.
    Leaves loadEachLane(const Addresses &addresses) const {
        Leaves result;
        while (result.size() < elements_) {
            const auto first = static_cast<unsigned>(result.size());
            const unsigned length = isTransposable() ? std::min(elementsInRow(), elements_ - first) : 1;
            Type *type = length == 1 ? element_ : FixedVectorType::get(element_, length);
            SmallVector<Value *> rows;
            Value *column = PoisonValue::get(lanes_.vectorOf(element_));
            for (const auto [lane, address] : enumerate(addresses)) {
                Value *row =
                    b_.CreateAlignedLoad(type, b_.CreateConstGEP1_32(element_, address, first), alignment_);
                if (length == 1)
                    column = b_.CreateInsertElement(column, row, lane);
                else
                    rows.push_back(b_.CreateShuffleVector(
                        row, createSequentialMask(0, length, elementsInRow() - length)));
            }
            result.append(length == 1
                              ? Leaves{column}
                              : Leaves(ArrayRef<Value *>(transposeToLeaves(b_, rows)).take_front(length)));
        }
        return result;
    }

    /// Whether LLVM would do worse with a block than a transposition does.
    bool hasPoorShuffles() const {
        return isTransposable() && pitch() >= widestPitch &&
               (elements_ > widestPitch || !lanes_.target().maskRegisters);
    }

    /// Those of the first lane, then those of the second, and so on.
    SmallVector<Value *> rowsOf(ArrayRef<Value *> values) const {
        const unsigned parts = elements_ / elementsInRow();
        SmallVector<Value *> rows(size_t{parts} * lanes_.count());
        for (size_t part = 0; part < parts; ++part)
            for (const auto [lane, row] :
                 enumerate(transposeToRows(b_, values.slice(part * elementsInRow(), elementsInRow()))))
                rows[lane * parts + part] = row;
        return rows;
    }

    bool storesRows() const { return isTransposable() && elements_ % elementsInRow() == 0; }

    /// Lanes are stored in order, each as a whole.
    Leaves storeEachLane(const Addresses &addresses, ArrayRef<Value *> values) const {
        const unsigned length = storesRows() ? elementsInRow() : 1;
        const unsigned parts = elements_ / length;
        const SmallVector<Value *> rows = storesRows() ? rowsOf(values) : SmallVector<Value *>();
        for (unsigned position = 0; position < parts * lanes_.count(); ++position) {
            const unsigned lane = position / parts;
            const unsigned part = position % parts;
            b_.CreateAlignedStore(storesRows() ? rows[position] : b_.CreateExtractElement(values[part], lane),
                                  b_.CreateConstGEP1_32(element_, addresses[lane], part * length),
                                  alignment_);
        }
        return {};
    }

    void prefetchAsMarked() const {
        if (const MDNode *mark = instruction_.getMetadata(prefetchMark))
            prefetch(b_.getInt64(mdconst::extract<ConstantInt>(mark->getOperand(0))->getZExtValue()));
        if (!instruction_.hasMetadata(longStepMark))
            return;
        // Steps are often powers of two, so the lines of more rounds would compete for one set of a cache.
        constexpr uint64_t roundsAhead = 4;
        Value *now = b_.CreatePtrToInt(lanes_.base(pointer_), b_.getInt64Ty());
        AllocaInst *last = lanes_.newVariable(now->getType());
        IRBuilder<>(last->getNextNode()).CreateStore(b_.getInt64(0), last);
        Value *before = b_.CreateLoad(now->getType(), last);
        Value *step = b_.CreateSub(now, b_.CreateSelect(b_.CreateIsNull(before), now, before));
        prefetch(b_.CreateMul(step, b_.getInt64(roundsAhead)));
        b_.CreateStore(now, last);
    }

    /// A prefetch never faults, and changes no value.
    void prefetch(Value *distance) const {
        for (uint64_t offset = 0; offset < static_cast<uint64_t>(shape().stride) * lanes_.count();
             offset += lineBytes)
            b_.CreateIntrinsic(
                b_.getVoidTy(), Intrinsic::prefetch,
                {b_.CreatePtrAdd(lanes_.base(pointer_), b_.CreateAdd(distance, b_.getInt64(offset))),
                 b_.getInt32(0), b_.getInt32(2), b_.getInt32(1)});
    }

    Leaves loadBlock() const {
        prefetchAsMarked();
        const bool full = lanes_.maskIsFull() || !hasMaskedForm() || isOwn();
        if (lanes_.maskIsFull() && hasPoorShuffles())
            return loadEachLane(
                addressOfEachLane({lanes_.base(pointer_), b_.getInt64(shape().stride), nullptr}));
        Value *block = b_.CreateMaskedLoad(FixedVectorType::get(element_, lanes_.count() * pitch()),
                                           lanes_.base(pointer_), alignment_,
                                           blockMask(full ? fullMask() : lanes_.mask(), full));
        Leaves result;
        for (unsigned i = 0; i < elements_; ++i)
            result.push_back(b_.CreateShuffleVector(block, createStrideMask(i, pitch(), lanes_.count())));
        return result;
    }

    Value *interleave(Leaves values) const {
        if (pitch() == 1)
            return values[0];
        if (pitch() == elements_ && hasPoorShuffles() && elements_ % elementsInRow() == 0)
            return concatenateVectors(b_, rowsOf(values));
        values.resize(pitch(), PoisonValue::get(values[0]->getType()));
        return b_.CreateShuffleVector(concatenateVectors(b_, values),
                                      createInterleaveMask(lanes_.count(), pitch()));
    }

    Leaves storeBlock(Leaves values) const {
        prefetchAsMarked();
        Value *block = interleave(std::move(values));
        const auto storeUnder = [&](Value *mask) {
            b_.CreateMaskedStore(block, lanes_.base(pointer_), alignment_, blockMask(mask, false));
            return Leaves{};
        };
        if (isOwn()) {
            Value *old = b_.CreateAlignedLoad(block->getType(), lanes_.base(pointer_), alignment_);
            b_.CreateAlignedStore(
                b_.CreateSelect(blockMask(lanes_.mask(), false), block, b_.CreateFreeze(old)),
                lanes_.base(pointer_), alignment_);
            return {};
        }
        const auto storeCached = [&] {
            if (!hasMaskedForm())
                return storeUnder(fullMask());
            return lanes_.choose(
                lanes_.target().maskRegisters ? b_.getFalse() : lanes_.allActive(),
                [&] { return storeUnder(fullMask()); }, [&] { return storeUnder(lanes_.mask()); });
        };
        const auto stream = [&] {
            b_.CreateAlignedStore(block, lanes_.base(pointer_), Align(lineBytes))
                ->copyMetadata(instruction_, LLVMContext::MD_nontemporal);
            return Leaves{};
        };
        return lanes_.choose(mayStream(), stream, storeCached);
    }

    /// Only whole cache lines gain by it. Such a store has no mask, so every lane must be active.
    Value *mayStream() const {
        if (!instruction_.hasMetadata(LLVMContext::MD_nontemporal) || pitch() != elements_ ||
            elementBytes_ * elements_ * lanes_.count() % lineBytes != 0)
            return b_.getFalse();
        Value *wanted = b_.GetInsertBlock()->getParent()->getArg(lanes_.target().streamParameter);
        Value *offset =
            b_.CreateAnd(b_.CreatePtrToInt(lanes_.base(pointer_), b_.getInt64Ty()), lineBytes - 1);
        return b_.CreateAnd({b_.CreateIsNotNull(wanted), b_.CreateIsNull(offset), lanes_.allActive()});
    }

    Lanes &lanes_;
    IRBuilder<> &b_;
    Instruction &instruction_;
    Value *pointer_;
    Type *element_;
    uint64_t elementBytes_;
    unsigned elements_;
    Align alignment_;
};

} // namespace

Leaves widenLoad(Lanes &lanes, LoadInst &load) {
    Access access(lanes, load);
    if (!access.isRegular() || load.use_empty())
        return lanes.inEachLane(load);
    if (const auto butterfly = Butterfly::find(lanes, load))
        return lanes.choose(
            butterfly->emitGuard(), [&] { return butterfly->load(); }, [&] { return access.load(); });
    return access.load();
}

Leaves widenStore(Lanes &lanes, StoreInst &store) {
    Access access(lanes, store);
    if (!access.isRegular())
        return lanes.inEachLane(store);
    if (const auto butterfly = Butterfly::find(lanes, store))
        return lanes.choose(
            butterfly->emitGuard(), [&] { return butterfly->store(lanes.vector(store.getValueOperand())); },
            [&] { return access.store(); });
    return access.store();
}

} // namespace nadir::compiler
