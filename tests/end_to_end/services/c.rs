//! The same from C, and C's variables in TI's sections.

use std::fs;

use support::*;

use super::Checked;

const C: &str = r#"
#include <dsp_c.h>
#include <dsp_edmamgr.h>
#include <stdio.h>
#include <stdlib.h>

__attribute__((section(".mem_l2"), aligned(512))) int visits[1000] = {[999] = 100};
__attribute__((section(".mem_msm"))) char arena[4096];
__attribute__((section(".mem_ddr"))) int *last = &visits[999];

int visit(void) { return (int)visits % 512 ? -1 : (*last += 1 + __core_num()); }

int use_everything(int *data) {
    __heap_init_msmc(arena, sizeof arena);
    int *far_away = malloc(400), *on_chip = __malloc_msmc(400);
    EdmaMgr_Handle copy = EdmaMgr_alloc(1);
    EdmaMgr_copy1D1D(copy, data, far_away, 400);
    EdmaMgr_copy2D2DSep(copy, far_away, on_chip, 4, 10, 40, 4);
    EdmaMgr_copyFast(copy, far_away + 1, visits);
    EdmaMgr_free(copy);
    printf("%d %d %u\n", on_chip[9], visits[9], (unsigned)__cache_l1d_size());
    free(far_away);
    exit(__clock64() > 0);
}"#;

const KERNELS: &str = "
int visit(void), use_everything(global int *);
kernel void count(global int *failed, global int *visits) {
    __cycle_delay(300000);
    CHECK(visit() == 100 + ++visits[__core_num()] * (1 + __core_num()));
}
kernel void fill(global int *failed, volatile local int *room, int words) {
    for (int i = 0; i < words; i++) room[i] = -1;
    __cycle_delay(100000);
}
kernel void everything(global int *failed, global int *data) { use_everything(data); }";

/// The ways to link the C: as source, and on a DSP also as machine code.
fn files() -> Verdict<Vec<&'static str>> {
    fs::write("f.c", C)?;
    if !is_dsp() {
        return Ok(vec!["f.c"]);
    }
    installed("clocl").args(["--bare", "f.c", "-o", "f.o"]).run();
    Ok(vec!["f.c", "f.o"])
}

#[apply(on_each_device)]
fn each_core_keeps_its_own_mem_l2_for_each_program(cl: &Session) -> Verdict {
    let all = cl.device.info(CL_DEVICE_LOCAL_MEM_SIZE).value::<u64>()? as usize;
    for file in files()? {
        let programs = [Checked::with(cl, KERNELS, file)?, Checked::with(cl, KERNELS, file)?];
        let visits = [cl.zeros::<i32>(cl.device.cores()?)?, cl.zeros::<i32>(cl.device.cores()?)?];
        for (program, visits) in programs.iter().zip(&visits).cycle().take(6) {
            program.run("count", 2 * cl.device.cores()?, &[visits])?;
            program.run("fill", 8, &[&Local(8192), &2048])?;
        }
        assert!(!is_dsp() || !cl.read::<i32>(&visits[0])?.contains(&0), "every DSP takes part");
        // It counts as local memory.
        let mut fill = programs[0].program.kernel("fill")?;
        fails(cl.run(&mut fill, 1, &[&NoBuffer, &Local(all), &0]), CL_OUT_OF_RESOURCES);
    }
    Ok(())
}

#[apply(on_each_device)]
fn c_calls_the_same_functions(cl: &Session) -> Verdict {
    let (files, data) = (files()?, cl.context.buffer_from(&ascending(100))?);
    for file in &files {
        assert_eq!(
            Checked::with(cl, KERNELS, file)?.failure("everything", 1, &[&data])?,
            CL_ERROR_KERNEL_EXIT_TI
        );
    }
    assert_eq!(printed()?, "90 91 32768\n".repeat(files.len()));
    Ok(())
}
