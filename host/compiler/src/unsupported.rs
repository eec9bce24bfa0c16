//! The parts of TI OpenCL that Sidecore lacks, and how a failed build shows that it wanted one.

pub const OPENMP: &str = "OpenMP on the DSP";

/// Each with how the names of its headers start, and those of its symbols.
const FEATURES: [(&str, &[&str], &[&str]); 3] = [
    (
        OPENMP,
        &["omp.h", "ti/runtime/openmp/"],
        &["GOMP_", "omp_", "__gomp_", "__TI_omp_"],
    ),
    (
        "SYS/BIOS, with its IPC,",
        &["ti/sysbios/", "ti/ipc/", "ti/sdo/ipc/", "xdc/"],
        &["ti_sysbios_", "ti_sdo_ipc_", "xdc_", "MessageQ_"],
    ),
    (
        "TIDL, with the EVE cores,",
        &["tidl", "itidl"],
        &["ocl_tidl_", "ocl_dsp_tidl_", "TIDL_", "tidl_"],
    ),
];

pub fn refusal(feature: &str) -> String {
    format!("{feature} is not supported by Sidecore")
}

/// More lines for the log of a build that failed.
pub fn explain(log: &str) -> String {
    let follows = |lead: &str, starts: &[&str]| {
        (starts.iter()).any(|start| log.contains(&format!("{lead}{start}")))
    };
    let wanted = FEATURES.iter().filter(|(_, headers, symbols)| {
        let leads = [
            "undefined function `",
            "undefined variable `",
            "identifier '",
        ];
        follows("fatal error: '", headers) || leads.iter().any(|it| follows(it, symbols))
    });
    (wanted.map(|it| format!("error: {}\n", refusal(it.0)))).collect()
}
