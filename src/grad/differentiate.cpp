// The backward pass: walks the stages in reverse, and builds those of the gradients.
#include <weft/engine/device.hpp>

#include "core/element_dispatch.hpp"
#include "grad/dependencies.hpp"
#include "grad/reads.hpp"
#include "grad/rules.hpp"
#include "program/symbols.hpp"
#include "run/evaluate.hpp"

namespace weft::detail {
namespace {

Operand first_gradient(const GradientRequest& request) {
    const Operand& e = request.expression;
    if (request.upstream) return broadcast_operand(request.operation, *request.upstream, e.extents);
    if (e.extents.product() != 1) {
        fail<ShapeError>(request.operation, ": shape ", e.extents, " has ", e.extents.product(),
                         " elements, not 1; reduce it, or use vjp");
    }
    return ones_of(e.source.type, e.extents);
}

class BackwardPass {
public:
    explicit BackwardPass(const GradientRequest& request)
        : request_(request), dependencies_(request), sums_(dependencies_.vertices.size()) {}

    std::vector<Operand> run(const Operand& first) {
        const Operand& e = request_.expression;
        for (const std::size_t vertex : dependencies_.vertices_of(e.source, e.extents, e.strides.begin()))
            add(vertex, e.source, e.strides, first);
        for (std::size_t k = sums_.size(); k-- > request_.targets.size();) {
            if (!sums_[k].empty()) pass_through(k);
        }
        std::vector<Operand> gradients;
        for (const Operand& target : request_.targets) {
            GradientSum& sum = sums_[gradients.size()];
            gradients.push_back(sum.empty() ? zeros_of(computed_type(target.source.type), target.extents)
                                            : sum.take_total(target));
        }
        return gradients;
    }

private:
    Operand array_of(std::size_t vertex) const {
        if (vertex < request_.targets.size()) return request_.targets[vertex];
        return result_of(std::static_pointer_cast<const Stage>(dependencies_.vertices[vertex].source.owner));
    }

    void add(std::size_t vertex, const Source& source, const PerAxis& strides, const Operand& gradient) {
        if (dependencies_.vertices[vertex].live && !gradient.extents.contains(0))
            sums_[vertex].add(array_of(vertex), source, strides, gradient);
    }

    void pass_through(std::size_t number) {
        const Vertex& vertex = dependencies_.vertices[number];
        const Stage& stage = vertex.source.stage()->as_defined();
        if (stage.extents.contains(0)) return;
        Operand result = array_of(number);
        const Operand gradient = sums_[number].take_total(result);
        result.source = dependencies_.for_backward_pass(result.source);

        Pullback step{stage, result, gradient, {}, std::vector<bool>(stage.inputs.size()), left_out_};
        for (const Input& input : stage.inputs)
            step.sources.push_back(dependencies_.for_backward_pass(input.source));
        for (const Vertex::Link& link : vertex.links) {
            if (dependencies_.carries_gradient(link)) step.wanted[link.input] = true;
        }
        pull_back(step);
        for (const auto& [input, strides, of_read, shift] : step.reads) {
            Source source = stage.inputs[input].source;
            source.offset += shift;
            for (const Vertex::Link& link :
                 std::ranges::equal_range(vertex.links, input, {}, &Vertex::Link::input)) {
                add(link.vertex, source, strides, of_read);
            }
        }
    }

    const GradientRequest& request_;
    Dependencies dependencies_;
    std::vector<GradientSum> sums_;  // for each vertex
    bool left_out_ = false;
};

std::vector<Operand> gradients_of(const GradientRequest& request) {
    const Operand first = first_gradient(request);
    return BackwardPass(request).run(first);
}

}  // namespace

std::vector<Operand> lazy_gradients(const GradientRequest& request) {
    std::vector<Operand> gradients = gradients_of(request);
    for (Operand& gradient : gradients) {
        auto stage = copy_stage(gradient);
        stage->role = Role::inlined;
        stage->also_read(request.expression.source);
        gradient = result_of(std::move(stage));
    }
    return gradients;
}

void write_gradients(const GradientRequest& request, std::span<const Operand> destinations, void* value) {
    std::vector<Assignment> assignments;
    for (const Operand& gradient : gradients_of(request)) {
        const Operand& destination = destinations[assignments.size()];
        const ElementType type = destination.source.type;
        const auto stored = [&](Symbol x) { return x.sketch->converted(x, type); };
        assignments.push_back(
            assignment_to(destination, gradient.source.type == type ? gradient : computed(stored, gradient)));
    }
    if (!value) return evaluate(assignments);
    const Operand& e = request.expression;
    const bool is_on_device = e.source.place == Place::device;
    const Source given{{}, value, 0, Source::Kind::memory, e.source.type, e.source.size, Place::host};
    const Operand element = is_on_device ? new_array(e.source.type, e.extents, Place::device)
                                         : Operand{given, e.extents, dense_strides(e.extents)};
    assignments.push_back(assignment_to(element, e));
    evaluate(assignments);
    if (is_on_device) download(value, element);
}

}  // namespace weft::detail
