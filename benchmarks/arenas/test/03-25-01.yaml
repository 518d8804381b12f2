# Food in a room whose door is a light box.
!ArenaConfig
arenas:
  0: !Arena
    timeLimit: 500
    passMark: 0
    items:
    - !Item
      name: Agent
      positions:
      - !Vector3 {x: -1, y: 0, z: 4}
      rotations: [0]
    - !Item
      name: Wall
      positions:
      - !Vector3 {x: 13.5, y: 0, z: 31}
      - !Vector3 {x: 26.5, y: 0, z: 31}
      - !Vector3 {x: 15.5, y: 0, z: 22.5}
      - !Vector3 {x: 24.5, y: 0, z: 22.5}
      rotations: [0, 0, 0, 0]
      sizes:
      - !Vector3 {x: 1, y: 3, z: 18}
      - !Vector3 {x: 1, y: 3, z: 18}
      - !Vector3 {x: 3, y: 3, z: 1}
      - !Vector3 {x: 3, y: 3, z: 1}
    - !Item
      name: LightBlock
      positions:
      - !Vector3 {x: 20, y: 0, z: 22.5}
      rotations: [0]
      sizes:
      - !Vector3 {x: 5.5, y: 1.5, z: 1}
    - !Item
      name: GoodGoal
      positions:
      - !Vector3 {x: 20, y: 0, z: 35}
      sizes:
      - !Vector3 {x: 1, y: 1, z: 1}
