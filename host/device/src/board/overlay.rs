//! The device-tree overlay that sets memory aside for the DSPs.

use sidecore_board::{Linux, Region};

use super::Route;

/// Its source, for `dtc`. The cores' pools are in every supported board's own tree already.
pub fn overlay(linux: &Linux, route: Route) -> String {
    let (start, size) = (linux.physical_cmem(), linux.cmem.size);
    let (kind, driver) = match route {
        Route::DevMem => ("no-map;", String::new()),
        Route::Carveout => (
            "compatible = \"dma-heap-carveout\";\n\t\tno-map;",
            String::new(),
        ),
        Route::UDmaBuf => (
            "compatible = \"shared-dma-pool\";\n\t\treusable;",
            format!(
                "
&{{/}} {{
	sidecore {{
		compatible = \"ikwzm,u-dma-buf\";
		device-name = \"sidecore\";
		size = <{size:#x}>;
		memory-region = <&sidecore_memory>;
	}};
}};
"
            ),
        ),
        Route::Cmem => (
            "no-map;",
            format!(
                "
&{{/}} {{
	cmem {{
		compatible = \"ti,cmem\";
		#address-cells = <1>;
		#size-cells = <0>;
		#pool-size-cells = <2>;

		block@0 {{
			reg = <0>;
			memory-region = <&sidecore_memory>;
			cmem-buf-pools = <1 0 {size:#x}>;
		}};
	}};
}};
{}",
                linux.on_chip.map(on_chip_block).unwrap_or_default()
            ),
        ),
    };
    let (high, low) = (start >> 32, start as u32);
    format!(
        "/dts-v1/;
/plugin/;

&{{/reserved-memory}} {{
	#address-cells = <2>;
	#size-cells = <2>;

	sidecore_memory: sidecore@{start:x} {{
		reg = <{high:#x} {low:#x} 0 {size:#x}>;
		{kind}
	}};
}};
{driver}"
    )
}

/// CMEM's block 1.
fn on_chip_block(Region { base, size }: Region) -> String {
    format!(
        "
&{{/reserved-memory}} {{
	#address-cells = <2>;
	#size-cells = <2>;

	sidecore_on_chip: on-chip@{base:x} {{
		reg = <0 {base:#x} 0 {size:#x}>;
		no-map;
	}};
}};

&{{/}} {{
	cmem {{
		#address-cells = <1>;
		#size-cells = <0>;

		block@1 {{
			reg = <1>;
			memory-region = <&sidecore_on_chip>;
			cmem-buf-pools = <1 0 {size:#x}>;
		}};
	}};
}};
"
    )
}
