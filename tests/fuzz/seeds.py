"""Writes a folder of seeds for each target, within the folder that is its argument."""

import base64
import struct
import sys
import zlib
from pathlib import Path

CELLS = bytes(range(96))


def npy(descr, shape, fortran=False, version=1, cells=CELLS):
    text = f"{{'descr': '{descr}', 'fortran_order': {fortran}, 'shape': {shape}, }}\n".encode()
    length = struct.pack("<H" if version == 1 else "<I", len(text))
    return b"\x93NUMPY" + bytes([version, 0]) + length + text + cells


def metaimage(entries, cells=CELLS, file="LOCAL"):
    axes = len(entries.splitlines()[0].split()) - 2
    return f"NDims = {axes}\n{entries}\nElementDataFile = {file}\n".encode() + cells


def vti(attributes, kind, form, data):
    return (
        f'<VTKFile type="ImageData" byte_order="LittleEndian" {attributes}>\n'
        '<ImageData WholeExtent="0 4 0 3 0 2" Origin="0 0 1" Spacing="1 1 2.5"><CellData>\n'
        '<DataArray type="UInt8" Name="phase" NumberOfComponents="3" format="ascii">1</DataArray>\n'
        f'<DataArray type="{kind}" Name="material" format="{form}">{data}</DataArray>\n'
        "</CellData></ImageData></VTKFile>\n"
    )


def encoded(*parts):
    return "".join(base64.b64encode(part).decode() for part in parts)


def blocks(word):
    packed = [zlib.compress(CELLS[:64]), zlib.compress(CELLS[64:])]
    return encoded(struct.pack(f"<5{word}", 2, 64, 32, *map(len, packed)), b"".join(packed))


TABLES = [
    "1,2,3\n4,5,6\n7,8,9\n",
    "\ufeffTitle\r\n\r\n;a;b\r\nr1;1,5;NA\r\nr2;\u22122e3;#DIV/0!\r\n;;\r\n",
    'sep=|\n"x"|"y ""m"""\n"1"|true\n# note\n|nan\n',
    ",0,1\n0,inf,0x1p3\n1,,None\n",
    "Rate\t40\tMHz\n0,05\n-0,5\n",
    'x,"y\n(m)"\n-,px\n"1,200.5",3\n1 000,4\n',
    "1,5 2,5\r3\u00a04\x1a",
    "1\t2\n3\t4\n".encode("utf-16"),
]
ZLIB = 'compressor="vtkZLibDataCompressor"'
SEEDS = {
    "npy": [
        npy("<f4", (4, 6)),
        npy(">i2", (2, 2, 3, 4), fortran=True),
        npy("|b1", (96,), version=2),
        npy(">c16", "(2L, 3L)", version=3),
        npy("<u8", (4000000000, 0, 7), fortran=True),
    ],
    "pnm": [
        "P1\n# note\n3 2\n101\n0 1 0\n",
        "P2 2 2 15 0 5 10 15",
        "P3\n1 2\n65535\n1 2 3\n40000 5 6\n",
        b"P4\n11 3\n" + CELLS[:6],
        b"P5\r\n4 3\r\n100\r\n" + CELLS[:12],
        b"P6\n2 2\n1023\n" + CELLS[:24],
    ],
    "csv": TABLES,
    "metaimage": [
        metaimage("DimSize = 4 3 2\nElementType = MET_FLOAT\nElementSpacing = 0.5 1 2"),
        metaimage(
            "DimSize = 3 2 1\nElementType = MET_DOUBLE\nElementNumberOfChannels = 2\n"
            "BinaryData = True\nBinaryDataByteOrderMSB = True\nElementSize = 1 1 1"
        ),
        metaimage(
            "DimSize = 4 4\nElementType = MET_SHORT\nElementNumberOfChannels = 3\n"
            f"CompressedData = True\nCompressedDataSize = {len(zlib.compress(CELLS))}",
            zlib.compress(CELLS),
        ),
        metaimage("DimSize = 5 2\r\nElementType = MET_LONG\r\nHeaderSize = -1", file="input"),
        metaimage("DimSize = 5 2\nElementType = MET_UCHAR\nHeaderSize = 9", file="input"),
        metaimage("DimSize = 5 2\rElementType = MET_CHAR", b"", '"input"')
        .decode()
        .encode("utf-16"),
    ],
    "vti": [
        vti("", "Float64", "ascii", " 1.5" * 24),
        vti("", "Float64", "ascii", ""),
        vti("", "Int32", "binary", encoded(struct.pack("<I", 96) + CELLS)),
        vti(ZLIB, "Float32", "binary", blocks("I")),
        vti(ZLIB + ' header_type="UInt64"', "UInt32", "binary", blocks("Q")),
    ],
    "contours": [
        'contour,x,y,layer\na,0,0,1\na,1,0,1\n"b,""",2,2,2\n#1,3,3,2\n',
        "Survey\nid;Easting (m);Northing [m]\n;m;m\n1;1.234,5;2 000,25\n1;7;8\n\n2;1'000;3\n",
        'x,y,name,note\n1,2,=A1,"a\nb"\n3,4,\'-é\\,\n5,6,Total,\n',
        "# x y\n0 0\n1 1e3\n\n2 2\n",
        '{"bbox": [0, 0, 1, 1], "type": "FeatureCollection", "y_axis": "down", "features": [\n'
        '{"type": "Feature", "properties": {"a": [null]}, "geometry": {"type": "MultiPolygon",\n'
        '"coordinates": [[[[0, 0], [4, 0.5, 9], [4, 4], [0, 0]], [[1, 1], [2, 1]]]]}}]}',
        '{"geometries": [{"type": "Point", "coordinates": [1, 2]}, {"type": "MultiLineString",'
        '"coordinates": [[[0, 1e3], [-1, 2]]], "bbox": []}], "type": "GeometryCollection"}',
        'contour,x,y,z,closed,shell,feature,v\n0,0,0,1,1,0,a,"7"\n1,1,1,,1,0,a,"7"\n2,5,5,2,0,2,b,\n',
        "long,lat,order,hole,piece,id\n0,0,1,F,1,a\n9,0,3,F,1,a\n0,9,2,F,1,a\n1,1,4,T,2,a\n",
        '{"crs": {"properties": {"name": "EPSG:4326"}}, "id": 1, "properties": {"area": 2},'
        '"geometry": {"type": "MultiPolygon", "coordinates": [[], [[]]]}, "type": "Feature"}',
        "part|lon|lat|z\n1|2|3|4\n",
        "0,1,2\n0,3,4\n1,5,6\n".encode("utf-16"),
    ],
    "window": [
        "0 1 0\n1 1 1\n0 1 0\n",
        "4 2\r\n1 0,5 0 1\r\n-1 NA 2 1\r\n",
        '"3","1",\n0.1,0.2,-0.3\n',
        "P1 3 3 010 111 010",
        "\ufeffP2 3 1 9 1 2 1",
        "P1 3 1\r\n101".encode("utf-16"),
        npy(">f4", (3, 5), fortran=True),
        npy("|u1", (1, 3, 3)),
        *TABLES[:2],
    ],
    "lengths": [
        "--radius\n3,0.5km,300 ft\n--cell-size\n30m,0.01mi",
        "--annulus=2,5.5\n--cell_size\n1,2\n--count\n-5\n--level\n1e-3",
        "--wedge\n7,-45,400\n--memory\n1.5GiB\n--threads\n2\n--device\ncuda:1",
        "--gaussian\n1.5\n--\n50%",
        "--exponential\n2km\n--latitude\n60\n--cell-size\n0.5",
        "--size\n3x5\n18446744073709551615",
        "--dtype\nint16be\n--shape\n-1x2,1\n--offset\n3\nmirror",
        "--dtype\nuint8\nshared=48K,memory=16M",
    ],
    "rule": [
        "\ufeff#include <math.h>\r\n#define TWICE(x) \\\n  (2 * (x)) /* a\nb */\n"
        "int new = '\\''; // c\nfor (int i = 0; i < RADIUS; i++) {\n new += at(i, 0)[\"}\"];\n}\n"
        "return valid(0, 0) ? TWICE(new) : NODATA;\0rule:6:9: error: no such name\n",
        'int a = 1\n\nreturn a;\0In function:\nrule(3): error: expected a ";"\n',
        "if (row)\n return 1;\nreturn f();\0rule:9:1: error: expected ';' before\n",
        "return g();\0ld: undefined reference to `g'\nUnresolved extern function\n",
        "return 0;\0cc\ncc1: fatal error: no space\n",
    ],
}

for target, seeds in SEEDS.items():
    folder = Path(sys.argv[1], target)
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        content = seed.encode() if isinstance(seed, str) else seed
        for options in (0x00, 0x0F):
            (folder / f"seed-{number}-{options}").write_bytes(content + bytes([options]))
