// The rows are model-labelled, from what these packages' recent releases require on Linux.
#include "tables/python_packages.h"

#include <string.h>

#include "base/text.h"
#include "base/version.h"

static const char *const gpu_packages[] = {
    "torch?(vision|audio|codec|ao|-tensorrt|-scatter|-sparse|-cluster)",
    "@(pytorch|libtorch|pytorch3d|xformers|?(pytorch-)triton|vllm|sglang|sgl-kernel|lmdeploy)",
    "@(jax|jaxlib|tensorflow|tf-nightly|mxnet-cu*|cupy|pycuda|warp-lang|taichi|ctranslate2)",
    "@(flash-attn*|flashinfer-*|bitsandbytes|deepspeed|apex|transformer-engine*|tensorrt*)",
    "@(mamba-ssm|causal-conv1d|auto-gptq|autoawq|gptqmodel|exllamav[23]|sageattention|natten)",
    "@(mmcv|mmcv-full|detectron2|gsplat|nerfacc|tinycudann|kaolin|spconv-*|nvdiffrast)",
    "@(cudf|cuml|cugraph|cuvs|rmm|rapids|xgboost|llama-cpp-python|openmm|cudatoolkit*|cudnn|nccl)",
    "@(nvidia-*|cuda|cuda-*|*-cuda*|*-cu1[0-9]*|*-gpu|*-rocm*|rocm-*)",
};

typedef struct {
    const char *users; // a glob
    const char *extra; // that brings it; NULL if it always comes
    const char *required;
} Implied;

static const Implied implied[] = {
    {"@(accelerate|compressed-tensors|kornia|lightning|pytorch-lightning|peft|trl|torchmetrics|"
     "sentence-transformers|torchsde|ultralytics-thop|openai-whisper|torchdiffeq|optimum|monai|"
     "gpytorch|skorch|fairscale|liger-kernel|flash-attn|deepspeed|mamba-ssm|causal-conv1d|"
     "auto-gptq|autoawq|bitsandbytes|gsplat|stable-baselines3|surya-ocr|torchvision|xformers|"
     "vllm|flashinfer-python|stanza|flair|fairseq|pytorch-ignite)",
     NULL, "torch"},
    {"@(timm|open-clip-torch|ultralytics|fastai|lpips|spandrel|easyocr|basicsr|facexlib|unsloth|"
     "segmentation-models-pytorch)",
     NULL, "torch torchvision"},
    {"@(pyannote-audio|speechbrain|demucs|encodec|whisperx)", NULL, "torch torchaudio"},
    {"faster-whisper", NULL, "ctranslate2"},
    {"@(flax|optax|chex|orbax-checkpoint|equinox|numpyro)", NULL, "jax"},
    {"tf-keras", NULL, "tensorflow"},
    {"@(transformers|diffusers|safetensors|huggingface-hub|datasets|evaluate)", "torch", "torch"},
    {"transformers", "accelerate", "torch"},
    {"spacy", "cuda11x", "cupy-cuda11x"},
    {"spacy", "cuda12x", "cupy-cuda12x"},
    {"ray", "cgraph", "cupy-cuda12x"},
    {"datasets", "audio", "torch torchcodec"},
    {"polars", "gpu", "cudf-polars-cu12"},
};

static bool matches(const char *glob, const char *name)
{
    return safe_fnmatch(glob, name, FNM_EXTMATCH) == 0;
}

bool is_gpu_package(const char *name)
{
    EACH_ROW (glob, gpu_packages)
        if (matches(*glob, name))
            return !matches("@(nvidia-ml-py*|cuda-pathfinder)", name);
    return false;
}

bool name_suggests_gpu_code(const char *name)
{
    return is_gpu_package(name) || (matches("*-@(kernels|cubin?(s)|ptx)", name) &&
                                    !matches("@(spyder|jupyter*|nb-conda)-kernels", name));
}

bool leads_to_gpu_code(const char *name, const Strings *extras)
{
    if (is_gpu_package(name))
        return true;
    EACH_ROW (row, implied)
        if ((!row->extra || strings_contain(extras, row->extra)) && matches(row->users, name))
            return true;
    return false;
}

Strings implied_requirements(Arena *arena, const char *name)
{
    Strings lines = {0};
    EACH_ROW (row, implied) {
        if (!matches(row->users, name))
            continue;
        Strings names = str_split(arena, row->required, " ");
        EACH (each, &names)
            PUSH(arena, &lines,
                 row->extra ? str_format(arena, "%s; extra == '%s'", *each, row->extra) : *each);
    }
    return lines;
}

bool is_known_extra(Arena *arena, const char *name, const char *extra)
{
    // These name a protocol, a format or a tool, whichever package has them.
    if (matches(
            "@(standard|cli|http|http2|socks|email|dotenv|toml|yaml|json|xml|ffmpeg|pyav|"
            "crypto|grpc|s3|gcs|azure|aws|asyncio|async|binary|redis|jupyter|oauth|signatures|"
            "sentencepiece|tiktoken|hf-xet|hf-transfer|image|audio|opencv|epath|numpy|pandas|array|"
            "dataframe|speedups|security|format*|woff|filecache|default|mcp|win32|timezone)",
            extra))
        return true;
    Strings lines = implied_requirements(arena, name);
    EACH (line, &lines)
        if (str_ends(*line, str_format(arena, "'%s'", extra)))
            return true;
    return false;
}

unsigned cuda_major_in_name(const char *name, const Strings *extras)
{
    const char *text = matches("@(jax-cuda1[1-9]-@(plugin|pjrt)|cupy-cuda1[1-9]x|"
                               "@(tensorrt|cudf|cuml|cugraph|cuvs|rmm)-cu1[1-9])",
                               name)
                           ? name
                           : NULL;
    EACH (extra, extras)
        if (str_equal(name, "jax") && matches("cuda1[1-9]?(-pip|-local)", *extra))
            text = *extra;
    return text ? version_scan(strchr(text, '1'), NULL).part[0] : 0;
}

const char *gpu_builds_of(const char *name)
{
    static const char *const rows[][2] = {
        {"onnxruntime", "onnxruntime-@(gpu|rocm|migraphx|training)"},
        {"paddlepaddle", "paddlepaddle-gpu"},
        {"tensorflow-cpu", "tensorflow?(-gpu|-rocm)"},
    };
    EACH_ROW (row, rows)
        if (str_equal((*row)[0], name))
            return (*row)[1];
    return NULL;
}

const char *pinned_companion(const char *name)
{
    if (matches("@(torchvision|torchaudio|torchtext|xformers|vllm)", name))
        return "torch";
    return str_equal(name, "jax") ? "jaxlib" : NULL;
}

bool is_conda_cuda_part(const char *name)
{
    return !matches("cuda-@(python|bindings|core)", name) &&
           matches("@(cuda|cuda-*|cudatoolkit*|pytorch-cuda|cudnn|nccl|gds-tools|nsight-*|libnpp*|"
                   "libcu@(blas|dnn|dss|fft|file|rand|solver|sparse|tensor)*|libmagma*|magma*|"
                   "libnv@(jitlink|jpeg|fatbin|ptxcompiler)*)",
                   name);
}

const char *pypi_name_of_conda(const char *name)
{
    static const char *const rows[][2] = {
        {"pytorch?(-gpu|-cpu)", "torch"},
        {"tensorflow-@(gpu|cpu)", "tensorflow"},
        {"@(opencv|py-opencv)", "opencv-python"},
        {"matplotlib-base", "matplotlib"},
    };
    EACH_ROW (row, rows)
        if (matches((*row)[0], name))
            return (*row)[1];
    return name;
}
