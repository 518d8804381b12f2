# Boxes that can be pushed, loose and in a doorway.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 250
    passMark: 0
    items:
    - !Item
      name: GoodGoal
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
    - !Item
      name: LightBlock
      positions:
      - !Vector3 {x: -1, y: 0, z: -1}
      - !Vector3 {x: -1, y: 0, z: -1}
      - !Vector3 {x: -1, y: 0, z: -1}
      rotations: [-1, -1, -1]
      sizes:
      - !Vector3 {x: 3, y: 1.5, z: 3}
      - !Vector3 {x: 3, y: 1.5, z: 3}
      - !Vector3 {x: 3, y: 1.5, z: 3}
    - !Item
      name: HeavyBlock
      positions:
      - !Vector3 {x: -1, y: 0, z: -1}
      - !Vector3 {x: -1, y: 0, z: -1}
      rotations: [-1, -1]
      sizes:
      - !Vector3 {x: 2, y: 1.5, z: 2}
      - !Vector3 {x: 2, y: 1.5, z: 2}
  1: !Arena
    timeLimit: 500
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 20, y: 0, z: 8}
      rotations: [0]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 8.5, y: 0, z: 20}
      - !Vector3 {x: 31.5, y: 0, z: 20}
      rotations: [0, 0]
      sizes:
      - !Vector3 {x: 17, y: 3, z: 1}
      - !Vector3 {x: 17, y: 3, z: 1}
    - !Item
      name: LightBlock
      positions:
      - !Vector3 {x: 20, y: 0, z: 20}
      rotations: [0]
      sizes:
      - !Vector3 {x: 5.5, y: 1.5, z: 1}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 20, y: 0, z: 30}
      sizes:
      - !Vector3 {x: 3, y: 3, z: 3}
