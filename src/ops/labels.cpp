// Checks class labels as they are read.
#include <weft/core/errors.hpp>
#include <weft/engine/labels.hpp>

#include "program/index_rule.hpp"

namespace weft::detail {
namespace {

template <class Label>
class LabelCheck : public Callable {
public:
    LabelCheck(const char* operation, Index classes, std::optional<Index> ignored)
        : Callable{operation, run, false, rule_of}, classes_(classes), ignored_(ignored) {}

private:
    Index checked(Label label) const {
        if (ignored_ && std::cmp_equal(label, *ignored_)) return ignored_label;
        if (std::cmp_less(label, 0) || std::cmp_greater_equal(label, classes_))
            fail<IndexError>(name, ": label ", label, " is out of range for ", classes_, " classes");
        return static_cast<Index>(label);
    }

    static void run(const Callable& self, std::byte* out, const Rows* arguments, Index count) {
        const auto* const labels = reinterpret_cast<const Label*>(arguments[0].data);
        const Index step = arguments[0].constant ? 0 : 1;
        for (Index k = 0; k < count; ++k)
            reinterpret_cast<Index*>(out)[k] = static_cast<const LabelCheck&>(self).checked(labels[k * step]);
    }

    static IndexRule rule_of(const Callable& self) {
        const auto& check = static_cast<const LabelCheck&>(self);
        return {.count = static_cast<Word>(check.classes_),
                .ignores = check.ignored_ && std::in_range<Label>(*check.ignored_),
                .ignored = static_cast<Word>(check.ignored_.value_or(0))};
    }

    Index classes_;
    std::optional<Index> ignored_;
};

}  // namespace

std::shared_ptr<const Callable> make_label_check(const char* operation, ElementType type, Index classes,
                                                 std::optional<Index> ignored) {
    if (type == ElementType::uint64)
        return std::make_shared<LabelCheck<std::uint64_t>>(operation, classes, ignored);
    return std::make_shared<LabelCheck<Index>>(operation, classes, ignored);
}

}  // namespace weft::detail
