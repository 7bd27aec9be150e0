import subprocess
import sys

import numpy as np
import pytest
from google.protobuf.descriptor_pb2 import FileDescriptorProto, FileDescriptorSet
from google.protobuf.descriptor_pool import DescriptorPool

from irismask.caffeio import caffe_pb2
from irismask.caffeio.prototxt import read_net, to_text
from irismask.caffeio.records import read_records, write_records
from irismask.caffeio.weights import check_weights, read_weights, write_weights
from irismask.errors import IrisMaskError
from irismask.nets.generate import train_net
from irismask.nets.recipes import RECIPES

WEIGHTS = {"a": [np.arange(24, dtype=np.float32).reshape(2, 3, 2, 2), np.float32([1, 2])], "b": [np.float32([3])]}


def facts(field):
    values = {value.name: value.number for value in field.enum_type.values} if field.enum_type else None
    return field.number, field.type, field.default_value, values, field.message_type and field.message_type.name


def test_our_schema_has_the_installed_caffes_names_numbers_and_defaults(caffe):
    script = "from caffe.proto import caffe_pb2; print(caffe_pb2.DESCRIPTOR.serialized_pb.hex())"
    dumped = subprocess.run([caffe.install.python, "-c", script], capture_output=True, text=True, check=True).stdout
    theirs = DescriptorPool().AddSerializedFile(bytes.fromhex(dumped)).message_types_by_name
    different = [
        field.full_name
        for name, message in caffe_pb2.DESCRIPTOR.message_types_by_name.items()
        for field in message.fields
        if facts(field) != facts(theirs[name].fields_by_name[field.name])
    ]
    assert different == ["irismask.BlobProto.data"]  # bytes in place of packed floats, on purpose


def test_the_compiled_schema_is_current(repository, tmp_path):
    command = [sys.executable, "-m", "grpc_tools.protoc", "-Ipython", f"-o{tmp_path / 'set'}"]
    subprocess.run([*command, "irismask/caffeio/caffe.proto"], cwd=repository, check=True)
    (fresh,) = FileDescriptorSet.FromString((tmp_path / "set").read_bytes()).file
    for message in fresh.message_type:
        for field in message.field:
            field.ClearField("json_name")
    assert fresh == FileDescriptorProto.FromString(caffe_pb2.DESCRIPTOR.serialized_pb), "run `make proto`"


@pytest.mark.parametrize("source", ["plain.lmdb", 'two  spaces " } \n layer { é\\'])
def test_a_net_survives_being_written_as_text(tmp_path, source):
    net = train_net(RECIPES["bayesian_basic"], (32, 24), source, [0.5, 2])
    (tmp_path / "net").write_text(to_text(net))
    assert read_net(tmp_path / "net") == net


def test_a_prototxt_saved_on_windows_is_read(tmp_path):
    (tmp_path / "net").write_text('name: "n"\nlayer { name: "a" }\n', encoding="utf-8-sig", newline="\r\n")
    assert read_net(tmp_path / "net").layer[0].name == "a"


def test_an_unknown_field_is_refused_by_name_or_skipped(tmp_path):
    (tmp_path / "net").write_text('layer {\n name: "a"\n elu_param { alpha: 1 }\n}')
    with pytest.raises(IrisMaskError, match=r"line 3.*`elu_param`"):
        read_net(tmp_path / "net")
    assert read_net(tmp_path / "net", strict=False).layer[0].name == "a"


def test_weights_come_back_as_written(tmp_path):
    write_weights(tmp_path / "w.caffemodel", WEIGHTS)
    np.testing.assert_equal(read_weights(tmp_path / "w.caffemodel"), WEIGHTS)


@pytest.mark.parametrize("length", [0, 50])
def test_an_empty_or_cut_caffemodel_is_refused(tmp_path, length):
    path = tmp_path / "w.caffemodel"
    write_weights(path, WEIGHTS)
    path.write_bytes(path.read_bytes()[:length])
    with pytest.raises(IrisMaskError, match="cut short"):
        read_weights(path)


@pytest.mark.parametrize("expected", [{"c": [(1,)]}, {"b": [(2,)]}, {"b": [(1,), (1,)]}])
def test_weights_that_do_not_fill_a_net_are_refused(expected):
    with pytest.raises(IrisMaskError, match=f"layer {next(iter(expected))} needs"):
        check_weights(WEIGHTS, expected)


def test_a_trained_layer_that_the_net_lacks_is_refused():
    with pytest.raises(IrisMaskError, match="lacks the trained layer a"):
        check_weights(WEIGHTS, {"b": [(1,)]})


def test_records_keep_their_order_and_can_go_round(tmp_path):
    write_records(tmp_path, (np.full((4, 3, 2), number, np.uint8) for number in range(70)))
    assert [record[0, 0, 0] for record in read_records(tmp_path)] == list(range(70))
    endless = read_records(tmp_path, 139, repeat=True)
    assert [next(endless)[0, 0, 0] for _ in range(2)] == [69, 0]


def test_a_cut_lmdb_is_refused(tmp_path):
    write_records(tmp_path, [np.zeros((4, 100, 100), np.uint8)] * 5)
    with (tmp_path / "data.mdb").open("r+b") as file:
        file.truncate(50_000)
    with pytest.raises(IrisMaskError, match="cut short"):
        next(read_records(tmp_path))
