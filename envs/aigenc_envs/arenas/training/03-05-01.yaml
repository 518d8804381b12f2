# Two rooms and a doorway.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: -1, y: 0, z: 8}
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 6, y: 0, z: 20}
      - !Vector3 {x: 29, y: 0, z: 20}
      rotations: [0, 0]
      sizes:
      - !Vector3 {x: 12, y: 3, z: 1}
      - !Vector3 {x: 22, y: 3, z: 1}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: -1, y: 0, z: 32}
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
  1: !Arena
    timeLimit: 500
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: 32, y: 0, z: -1}
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 22, y: 0, z: 12}
      - !Vector3 {x: 22, y: 0, z: 35}
      rotations: [0, 0]
      sizes:
      - !Vector3 {x: 1, y: 3, z: 24}
      - !Vector3 {x: 1, y: 3, z: 10}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 8, y: 0, z: -1}
      sizes:
      - !Vector3 {x: 2, y: 2, z: 2}
