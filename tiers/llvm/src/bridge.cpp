// What LLVM's C interface lacks.

#include <llvm-c/Error.h>
#include <llvm/IR/Module.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Target/TargetMachine.h>
#include <polly/RegisterPasses.h>

extern "C" bool larva_knows_processor(const llvm::TargetMachine *machine, const char *name) {
    return machine->getMCSubtargetInfo()->isCPUStringValid(name);
}

extern "C" bool larva_knows_feature(const llvm::TargetMachine *machine, const char *name) {
    return llvm::any_of(machine->getMCSubtargetInfo()->getAllProcessorFeatures(),
                        [&](const llvm::SubtargetFeatureKV &feature) { return llvm::StringRef(feature.Key) == name; });
}

// `LLVMRunPasses`, with Polly's passes in the pipeline.
extern "C" LLVMErrorRef larva_run_passes_with_polly(llvm::Module *module, llvm::TargetMachine *machine,
                                                    const char *pipeline, int inliner_threshold) {
    llvm::PipelineTuningOptions tuning;
    tuning.LoopUnrolling = tuning.LoopInterleaving = tuning.LoopVectorization = tuning.SLPVectorization = true;
    tuning.CallGraphProfile = false;
    tuning.InlinerThreshold = inliner_threshold;
    // Polly uses these without a test for null.
    llvm::PassInstrumentationCallbacks callbacks;
    llvm::PassBuilder builder(machine, tuning, std::nullopt, &callbacks);
    polly::registerPollyPasses(builder);

    llvm::LoopAnalysisManager loops;
    llvm::FunctionAnalysisManager functions;
    llvm::CGSCCAnalysisManager cycles;
    llvm::ModuleAnalysisManager modules;
    builder.registerLoopAnalyses(loops);
    builder.registerFunctionAnalyses(functions);
    builder.registerCGSCCAnalyses(cycles);
    builder.registerModuleAnalyses(modules);
    builder.crossRegisterProxies(loops, functions, cycles, modules);

    llvm::ModulePassManager passes;
    if (llvm::Error error = builder.parsePassPipeline(passes, pipeline))
        return llvm::wrap(std::move(error));
    passes.run(*module, modules);
    return nullptr;
}
