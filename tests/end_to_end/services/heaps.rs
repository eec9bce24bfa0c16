//! The heaps.

use support::*;

use super::Checked;

const STANDARD: &str = "
void *malloc(size_t), *calloc(size_t, size_t), *realloc(void *, size_t), *memalign(size_t, size_t);
void free(void *), _minit(void);
";

/// `F(name)` is that function of the heap under test.
const FAMILY: &str = "
kernel void init(global int *failed, global void *ddr, global void *msmc, uint size) {
    CHECK(__malloc_ddr(1) == 0 && __malloc_msmc(1) == 0);
    __heap_init_ddr(ddr, size), __heap_init_msmc(msmc, size);
    for (int i = 0; i < 2; i++) {
        char *block = i ? __malloc_msmc(8) : __malloc_ddr(8);
        CHECK((uint)block - (uint)(i ? msmc : ddr) < size);
        i ? __free_msmc(block) : __free_ddr(block);
    }
}
kernel void churn(global int *failed, global int *arrived, int cores) {
    meet(arrived, cores);
    for (uint round = 1, id = get_global_id(0); round < 12; round++) {
        uint *a = F(malloc)(4 * round), *b = F(calloc)(round, 8), *c = F(memalign)(256, 4);
        CHECK(a && b && c && (uint)a % 8 == 0 && (uint)c % 256 == 0);
        for (uint i = 0; i < 2 * round; i++) { CHECK(b[i] == 0); b[i] = ~0; }
        for (uint i = 0; i < round; i++) a[i] = id + i;
        *c = id;
        a = F(realloc)(a, 40 * round);
        F(free)(b);
        for (uint i = 0; i < round; i++) CHECK(a[i] == id + i);
        CHECK(*c == id);
        F(free)(c), F(free)(a), F(free)(0);
    }
}
kernel void all_is_free(global int *failed, uint size) {
    CHECK(!F(malloc)(size) && !F(malloc)(-1) && !F(calloc)(1 << 16, 1 << 16) && !F(memalign)(3, 1));
    char *all = F(realloc)(0, size / 2 + 1);
    CHECK(all && F(realloc)(all, size - 8) == all && !F(realloc)(all, size) && !F(malloc)(1));
    CHECK(!F(realloc)(all, 0));
}
kernel void free_twice(global int *failed) { void *block = F(malloc)(1); F(free)(block), F(free)(block); }
";

#[apply(on_each_device)]
fn every_core_allocates_from_each_heap_at_once(cl: &Session) -> Verdict {
    const SIZE: u32 = 64 << 10;
    let memory = || cl.context.buffer_from(&noise(SIZE as usize / 4));
    let (ddr, msmc, count) = (memory()?, memory()?, cl.device.cores()?);
    let heaps = [("__##name##_ddr", SIZE), ("__##name##_msmc", SIZE), ("name", 8 << 20)];
    for (index, (name, size)) in heaps.into_iter().enumerate() {
        let program = Checked::new(cl, &format!("#define F(name) {name}{STANDARD}{FAMILY}"))?;
        // They outlive the program that set them up.
        if index == 0 {
            program.run("init", 1, &[&ddr, &msmc, &SIZE])?;
        }
        program.run("churn", 3 * count, &[&cl.zeros::<i32>(1)?, &(count as i32)])?;
        assert_eq!(program.failure("free_twice", 1, &[])?, CL_ERROR_KERNEL_ABORT_TI);
        program.run("all_is_free", 1, &[&size])?;
    }
    Ok(())
}

#[apply(on_each_device)]
fn blocks_pass_between_launches_cores_and_programs(cl: &Session) -> Verdict {
    let build = |kernels: &str| Checked::new(cl, &format!("{STANDARD}{kernels}"));
    let (count, blocks) = (cl.device.cores()?, cl.zeros::<u32>(64)?);
    let maker = "kernel void k(global int *failed, global uint *blocks) {
        blocks[get_global_id(0)] = (uint)calloc(100, 4);
    }";
    build(maker)?.run("k", count, &[&blocks])?;
    let user = build(
        "kernel void step(global int *failed, global uint *blocks, global int *arrived, uint turn) {
            meet(arrived, get_num_groups(0));
            uint *block = (uint *)blocks[(__core_num() + turn) % get_num_groups(0)];
            for (int i = 0; i < 100; i++) CHECK(block[i]++ == turn);
        }
        kernel void wild(global int *failed, global int *nowhere) { *nowhere = 1; }
        kernel void forget(global int *failed) {
            CHECK(!malloc((8 << 20) - 8));
            _minit();
            CHECK(malloc((8 << 20) - 8));
        }",
    )?;
    for turn in 0..4 {
        user.run("step", count, &[&blocks, &cl.zeros::<i32>(1)?, &turn])?;
        user.failure("wild", 1, &[&NoBuffer])?;
    }
    user.run("forget", 1, &[])
}

#[apply(on_each_device)]
fn the_l2_heap_is_a_groups_own(cl: &Session) -> Verdict {
    let program = Checked::new(
        cl,
        "kernel void use(global int *failed) {
            local long room[13];
            __heap_init_l2(room, 100);
            char *first = __malloc_l2(3), *second = __malloc_l2(90);
            CHECK(first == (char *)room && second == first + 8);
            CHECK(!__malloc_l2(1) && !__malloc_l2(-1));
            __heap_init_l2(room, 100);
        }
        kernel void later(global int *failed) { CHECK(!__malloc_l2(1)); }",
    )?;
    program.run("use", 16, &[])?;
    program.run("later", 16, &[])
}
