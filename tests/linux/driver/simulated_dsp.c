// SPDX-License-Identifier: GPL-2.0 OR MIT
// A remoteproc driver, only for tests, whose DSP is a simulator outside the virtual machine.

#include <linux/delay.h>
#include <linux/dma-mapping.h>
#include <linux/interrupt.h>
#include <linux/io.h>
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/of_reserved_mem.h>
#include <linux/platform_device.h>
#include <linux/remoteproc.h>

#define L2_ADDRESS 0x00800000

// Exported, but declared only inside the kernel's own tree.
irqreturn_t rproc_vq_interrupt(struct rproc *rproc, int ring);

// Shared with the simulator. Each word has one writer.
struct control {
    u32 entry, running, kicks, rings, crashes;
};

struct memory {
    void *start;
    u32 address, size;
};

struct dsp {
    struct memory l2, code, page;
    struct control *control;
    struct task_struct *poller;
    spinlock_t kicking;
    int (*read_table)(struct rproc *, const struct firmware *);
};

// Stands in for the mailbox's interrupt.
static int poll_dsp(void *data) {
    struct rproc *rproc = data;
    struct dsp *dsp = rproc->priv;
    u32 rings = READ_ONCE(dsp->control->rings), crashes = READ_ONCE(dsp->control->crashes);

    while (!kthread_should_stop()) {
        u32 rung = READ_ONCE(dsp->control->rings), crashed = READ_ONCE(dsp->control->crashes);

        rmb();
        if (rung != rings) {
            rproc_vq_interrupt(rproc, 0);
            rproc_vq_interrupt(rproc, 1);
        }
        if (crashed != crashes)
            rproc_report_crash(rproc, RPROC_FATAL_ERROR);
        rings = rung;
        crashes = crashed;
        usleep_range(500, 1000);
    }
    return 0;
}

static void run_from(struct dsp *dsp, u32 entry) {
    wmb();
    WRITE_ONCE(dsp->control->entry, entry);
    while (READ_ONCE(dsp->control->running) != entry)
        usleep_range(200, 400);
}

static int start(struct rproc *rproc) {
    struct dsp *dsp = rproc->priv;

    if (!IS_ALIGNED(rproc->bootaddr, SZ_1K))
        return -EINVAL;
    dsp->poller = kthread_run(poll_dsp, rproc, "simulated_dsp");
    if (IS_ERR(dsp->poller))
        return PTR_ERR(dsp->poller);
    run_from(dsp, rproc->bootaddr);
    return 0;
}

static int stop(struct rproc *rproc) {
    struct dsp *dsp = rproc->priv;

    run_from(dsp, 0);
    kthread_stop(dsp->poller);
    return 0;
}

static void kick(struct rproc *rproc, int ring) {
    struct dsp *dsp = rproc->priv;
    unsigned long flags;

    wmb();
    spin_lock_irqsave(&dsp->kicking, flags);
    WRITE_ONCE(dsp->control->kicks, dsp->control->kicks + 1);
    spin_unlock_irqrestore(&dsp->kicking, flags);
}

static void *find_l2(struct rproc *rproc, u64 address, size_t size, bool *is_iomem) {
    struct dsp *dsp = rproc->priv;

    if (address < L2_ADDRESS || address + size > L2_ADDRESS + dsp->l2.size)
        return NULL;
    return dsp->l2.start + (address - L2_ADDRESS);
}

// With no IOMMU, the code is already where the core looks for it, and Linux would refuse mappings.
static int parse(struct rproc *rproc, const struct firmware *image) {
    struct dsp *dsp = rproc->priv;
    struct memory *code = &dsp->code;
    struct rproc_mem_entry *carveout;
    int error = dsp->read_table(rproc, image);

    if (error)
        return error;
    for (u32 i = 0; i < rproc->table_ptr->num; i++) {
        struct fw_rsc_hdr *entry = (void *)rproc->table_ptr + rproc->table_ptr->offset[i];

        if (entry->type == RSC_DEVMEM)
            entry->type = RSC_VENDOR_START;
    }
    carveout = rproc_mem_entry_init(&rproc->dev, code->start, code->address, code->size,
                                    code->address, NULL, NULL, "code");
    if (!carveout)
        return -ENOMEM;
    rproc_add_carveout(rproc, carveout);
    return 0;
}

static int ignore(struct rproc *rproc, u32 type, void *entry, int offset, int room) {
    return RSC_HANDLED;
}

static const struct rproc_ops operations = {
    .start = start,
    .stop = stop,
    .kick = kick,
    .da_to_va = find_l2,
    .handle_rsc = ignore,
};

static bool map(struct device *device, const char *property, struct memory *memory) {
    u32 cells[2];

    if (of_property_read_u32_array(device->of_node, property, cells, 2))
        return false;
    *memory = (struct memory){devm_memremap(device, cells[0], cells[1], MEMREMAP_WC), cells[0], cells[1]};
    return !IS_ERR(memory->start);
}

static int probe(struct platform_device *platform) {
    struct device *device = &platform->dev;
    struct rproc *rproc;
    struct dsp *dsp;
    const char *name;

    if (of_property_read_string(device->of_node, "label", &name))
        return -EINVAL;
    rproc = devm_rproc_alloc(device, name, &operations, "dra7-dsp-fw.xe66", sizeof(*dsp));
    if (!rproc)
        return -ENOMEM;
    dsp = rproc->priv;
    if (!map(device, "l2", &dsp->l2) || !map(device, "code", &dsp->code) ||
        !map(device, "control", &dsp->page) || of_reserved_mem_device_init(device))
        return -EINVAL;
    dsp->control = dsp->page.start;
    spin_lock_init(&dsp->kicking);
    dsp->read_table = rproc->ops->parse_fw;
    rproc->ops->parse_fw = parse;
    rproc->auto_boot = false;
    return devm_rproc_add(device, rproc);
}

static const struct of_device_id matches[] = {{.compatible = "sidecore,simulated-dsp"}, {}};

static struct platform_driver simulated_dsp = {
    .probe = probe,
    .driver = {.name = "simulated_dsp", .of_match_table = matches},
};

module_platform_driver(simulated_dsp);
MODULE_LICENSE("Dual MIT/GPL");
